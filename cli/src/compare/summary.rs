//! What `hiprs compare` prints.

use std::fmt;

use anyhow::Result;
use hiptensor_test_util::{Difference, NonFinite, Report};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::files::Stored;
use super::names::Names;
use super::widen::distance;
use crate::output::{Findings, Status, one_line};

pub struct Summary {
    pub(super) tensors: Vec<Verdict>,
    pub(super) names: Names,
    pub(super) ignores_missing: bool,
    /// If one was asked for: the map, or `None` for want of elements.
    pub(super) map: Option<Result<Option<Map>, String>>,
}

pub(super) struct Verdict {
    pub name: Option<String>,
    /// Or why the two tensors cannot be compared.
    outcome: Result<Compared, String>,
}

pub(super) struct Compared {
    pub types: [Stored; 2],
    /// Whether these are integers, and the limit that was given is for floats alone.
    pub is_limit_withheld: bool,
    pub report: Report,
    /// Present under the default tolerance for floats, where unequal values may have no error.
    pub largest_difference: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Map {
    pub file: String,
    pub tensor: Option<String>,
    pub legend: String,
    #[serde(skip)]
    pub is_on_standard_output: bool,
}

impl Compared {
    fn difference_if_unequal(&self) -> Option<f64> {
        self.largest_difference
            .filter(|&difference| difference > 0.0)
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([a, b], report) = (self.types, &self.report);
        let weak = if report.is_weak() {
            ", but zeros would too"
        } else {
            ""
        };
        write!(f, "passed{weak}; {a} against {b}, ")?;
        let Some(worst) = report.worst() else {
            return match self.difference_if_unequal() {
                Some(difference) => writeln!(f, "largest |a - b| is {difference:.2e}"),
                None => writeln!(f, "equal"),
            };
        };
        let (share, distance) = (worst.error / report.tolerance(), distance(worst));
        writeln!(
            f,
            "largest error {share:.2e} of the limit, where |a - b| is {distance:.2e}"
        )
    }

    fn write_report(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([a, b], report) = (self.types, &self.report);
        let weak = "Unless zeros are right, try --ulps or --exact.";
        let text = report.with_advice(weak, "--accept-non-finite").to_string();
        // The report knows only the types that the elements were read as.
        let read_as = format!("{} against {}", a.data_type(), b.data_type());
        writeln!(
            f,
            "{}",
            text.replacen(&read_as, &format!("{a} against {b}"), 1)
        )?;
        if let Some(distance) = report
            .worst()
            .map(distance)
            .filter(|distance| distance.is_finite())
        {
            writeln!(f, "  |a - b| of the worst is {distance:.2e}")?;
        }
        if let Some(difference) = self.difference_if_unequal().filter(|_| report.passed()) {
            writeln!(f, "  the largest |a - b| is {difference:.2e}")?;
        }
        if self.is_limit_withheld && !report.passed() {
            writeln!(
                f,
                "  to give integers the limit too, use --inexact-integers"
            )?;
        }
        Ok(())
    }
}

impl Verdict {
    pub fn new(name: Option<String>, outcome: Result<Compared>) -> Self {
        let outcome = outcome.map_err(|error| format!("{error:#}"));
        Self { name, outcome }
    }

    pub fn compared(&self) -> Option<&Compared> {
        self.outcome.as_ref().ok()
    }

    fn status(&self) -> Status {
        self.compared().map_or(Status::BadInput, |compared| {
            Status::of(compared.report.passed())
        })
    }
}

impl Findings for Summary {
    fn status(&self) -> Status {
        match self.complaint() {
            Some(_) => Status::BadInput,
            None => Status::of(self.passed()),
        }
    }

    fn complaint(&self) -> Option<String> {
        let first = self.tensors.iter().find_map(|tensor| {
            let (name, cause) = (tensor.name.as_deref()?, tensor.outcome.as_ref().err()?);
            let name = one_line(name);
            Some(format!(
                "{name} was not compared: {cause}\nTo leave a tensor out, name it with --exclude."
            ))
        });
        first.or_else(|| self.map.as_ref()?.as_ref().err().cloned())
    }

    fn has_taken_standard_output(&self) -> bool {
        self.drawn_map()
            .is_some_and(|map| map.is_on_standard_output)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_several = self.tensors.len() > 1 || self.missing() > 0;
        for Verdict { name, outcome } in &self.tensors {
            name.iter()
                .try_for_each(|name| write!(f, "{}: ", one_line(name)))?;
            match outcome {
                Err(cause) => writeln!(f, "NOT COMPARED: {cause}"),
                Ok(compared) if has_several && compared.report.passed() => compared.write_line(f),
                Ok(compared) => compared.write_report(f),
            }?;
        }
        for (side, names) in ["result", "reference"].iter().zip(&self.names.alone) {
            for name in names {
                writeln!(f, "{}: only in the {side}", one_line(name))?;
            }
        }
        for name in &self.names.left_out {
            writeln!(f, "{}: left out", one_line(name))?;
        }
        if let Some(Ok(None)) = self.map {
            writeln!(f, "No elements were compared, so no map was written.")?;
        }
        if let Some(Map {
            file,
            tensor,
            legend,
            ..
        }) = self.drawn_map()
        {
            let of = tensor
                .as_ref()
                .map(|name| format!(" of {}", one_line(name)));
            writeln!(
                f,
                "{file} shows the errors{}. {legend}",
                of.unwrap_or_default()
            )?;
        }
        if has_several {
            self.write_totals(f)?;
        }
        Ok(())
    }
}

impl Summary {
    fn drawn_map(&self) -> Option<&Map> {
        self.map.as_ref()?.as_ref().ok()?.as_ref()
    }

    fn missing(&self) -> usize {
        self.names.alone.iter().map(Vec::len).sum()
    }

    fn passed(&self) -> bool {
        let agree = self
            .tensors
            .iter()
            .all(|tensor| tensor.status() == Status::Passed);
        agree && (self.ignores_missing || self.missing() == 0)
    }

    fn write_totals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let missing = self.missing();
        let count = |status| {
            self.tensors
                .iter()
                .filter(|tensor| tensor.status() == status)
                .count()
        };
        let verdict = if self.passed() { "passed" } else { "FAILED" };
        let all = self.tensors.len() + missing;
        write!(
            f,
            "{verdict}: {} of {all} tensors agree",
            count(Status::Passed)
        )?;
        let others = [
            ("different", count(Status::Failed)),
            ("not compared", count(Status::BadInput)),
            ("in only one file", missing),
        ];
        for (what, count) in others.into_iter().filter(|&(_, count)| count > 0) {
            write!(f, ", {count} {what}")?;
        }
        writeln!(f)
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("passed", &self.passed())?;
        if let Some(cause) = self.complaint() {
            object.serialize_entry("error", &cause)?;
        }
        let tensors: Value = self.tensors.iter().map(verdict_json).collect();
        object.serialize_entry("tensors", &tensors)?;
        object.serialize_entry("only_in_result", &self.names.alone[0])?;
        object.serialize_entry("only_in_reference", &self.names.alone[1])?;
        object.serialize_entry("left_out", &self.names.left_out)?;
        object.serialize_entry("map", &self.drawn_map())?;
        object.end()
    }
}

fn verdict_json(Verdict { name, outcome }: &Verdict) -> Value {
    let Compared {
        types,
        report,
        largest_difference,
        ..
    } = match outcome {
        Ok(compared) => compared,
        Err(cause) => return json!({ "name": name, "passed": false, "error": cause }),
    };
    let non_finite = |it: NonFinite| json!({ "nan": it.nan, "infinite": it.infinite });
    let ranges = report.mismatch_ranges().into_iter();
    json!({
        "name": name,
        "passed": report.passed(),
        "types": types.map(|data_type| data_type.to_string()),
        "weak": report.is_weak(),
        "compared": report.compared(),
        "mismatches": report.mismatches(),
        "tolerance": report.tolerance(),
        "max_error": error_json(report.max_error()),
        "largest_difference": largest_difference,
        "worst": report.worst().map(difference_json),
        "first_mismatches": report.first_mismatches().iter().map(difference_json).collect::<Value>(),
        "mismatch_ranges": ranges.map(|range| json!([range.start(), range.end()])).collect::<Value>(),
        "result_non_finite": non_finite(report.result_non_finite()),
        "reference_non_finite": non_finite(report.reference_non_finite()),
    })
}

/// Values are text, since they may be complex, NaN, or integers that a double cannot hold.
fn difference_json(difference: &Difference) -> Value {
    json!({
        "coordinates": difference.coordinates,
        "result": difference.result.to_string(),
        "reference": difference.reference.to_string(),
        "error": error_json(difference.error),
        "difference": error_json(distance(difference)),
    })
}

/// JSON has no infinity, and the largest double still exceeds whatever a script compares it with.
fn error_json(error: f64) -> f64 {
    error.min(f64::MAX)
}
