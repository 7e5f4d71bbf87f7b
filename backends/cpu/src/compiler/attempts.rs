//! Reads a source as AMD's hiprtc does and, where that does not compile, in the next best ways.

use super::additions;
use super::headers::PRELUDE_END;
use super::steps::Steps;
use super::tokens::Source;
use super::unit::Unit;

const MIXED: &str = "warning: AMD's `min` and `max` convert their operands in other ways, so this source \
                     does not compile there. HIP_CPU_CHECK=1 shows where\n";
const OTHER_PATH: &str = "warning: this source's path for AMD does not compile on the CPU device, so \
                          it is read without __HIP_PLATFORM_AMD__ and HIP_VERSION_*\n";

/// A source may guard what only a GPU can run with AMD's macros, and have a portable path beside it.
pub(super) fn compile(steps: &mut Steps<'_, '_>) -> Result<Unit, String> {
    let log_start = steps.workshop.log.len();
    let error = match on_one_path(steps) {
        Ok(unit) => return Ok(unit),
        Err(error) => error,
    };
    let log_end = steps.workshop.log.len();
    let with_macros = steps.read(false);
    steps.has_amd_macros = false;
    let without = steps.read(false);
    steps.workshop.log.truncate(log_end);
    if without.is_err() || with_macros == without {
        return Err(error);
    }

    let log = &mut *steps.workshop.log;
    if !error.is_empty() {
        *log += &(error + "\n");
    }
    let amd_part = log_start..log.len();
    *log += OTHER_PATH;
    let unit = on_one_path(steps)?;
    let log = &mut *steps.workshop.log;
    let first_error = log[amd_part.clone()]
        .lines()
        .find(|it| it.contains("error"));
    let cause = first_error.map_or(String::new(), |it| format!("note: on that path, {it}\n"));
    log.insert_str(amd_part.end + OTHER_PATH.len(), &cause);
    log.replace_range(amd_part, "");
    Ok(unit)
}

/// The source may define one of the added names for itself. Or it may use the `min` of two integer
/// types as an index, which AMD refuses, but released programs do.
fn on_one_path(steps: &mut Steps<'_, '_>) -> Result<Unit, String> {
    (steps.additions, steps.has_usual_conversions) = (String::new(), false);
    let plain = steps.read(true)?;
    let wanted = additions::wanted_by(&plain);
    let log_start = steps.workshop.log.len();
    let is_checked = steps.options.is_checked;
    let mut attempt = |additions: &str, has_usual_conversions: bool| {
        (steps.additions, steps.has_usual_conversions) = (additions.into(), has_usual_conversions);
        let unit = if additions.is_empty() && !has_usual_conversions {
            steps.unit(&plain)
        } else {
            steps.read(false).and_then(|it| steps.unit(&it))
        };
        (unit, steps.workshop.log.split_off(log_start))
    };

    let (mut unit, mut log) = attempt(&wanted, false);
    let has_additions = !wanted.is_empty();
    let may_mix_types = unit.is_err() && !is_checked && names_an_extreme(&plain);
    for (is_worth_trying, additions, has_usual_conversions) in [
        (has_additions, "", false),
        (may_mix_types, &wanted, true),
        (may_mix_types && has_additions, "", true),
    ] {
        if unit.is_err()
            && is_worth_trying
            && let (Ok(other), other_log) = attempt(additions, has_usual_conversions)
        {
            (unit, log) = (Ok(other), other_log);
            log += if has_usual_conversions { MIXED } else { "" };
        }
    }
    steps.workshop.log.push_str(&log);
    unit
}

fn names_an_extreme(preprocessed: &[u8]) -> bool {
    let source = Source::after(PRELUDE_END, preprocessed);
    (source.indices()).any(|index| matches!(source.word(index), "min" | "max"))
}
