//! The file of tests that are known to fail on this machine.

use std::collections::HashMap;
use std::{env, fmt, fs};

const VARIABLE: &str = "HIP_TEST_KNOWN_FAILURES";

#[derive(Clone)]
pub(super) struct Known {
    pub runs: bool,
    reason: String,
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "known failure: {}", self.reason)
    }
}

/// By the tests' names.
pub(super) fn from_environment() -> Result<HashMap<String, Known>, String> {
    let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) else {
        return Ok(HashMap::new());
    };
    let text = fs::read_to_string(&path).map_err(|error| error.to_string());
    let known = text.and_then(|text| parse(&text));
    known.map_err(|cause| format!("{VARIABLE} is {path:?}: {cause}"))
}

fn parse(text: &str) -> Result<HashMap<String, Known>, String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let entries = (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let entry = |(number, line): (usize, &str)| match Vec::from_iter(line.split_whitespace())[..] {
        [kind @ ("fails" | "skip"), name, ref reason @ ..] if !reason.is_empty() => {
            let (runs, reason) = (kind == "fails", reason.join(" "));
            Ok((name.to_owned(), Known { runs, reason }))
        }
        _ => Err(format!(
            "line {number} is not `fails` or `skip`, a test's name and a reason"
        )),
    };
    entries.map(entry).collect()
}
