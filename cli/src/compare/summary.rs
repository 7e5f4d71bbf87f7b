//! What `hiprs compare` prints.

use std::fmt;

use anyhow::Result;
use hiptensor_test_util::{DataType, Difference, NonFinite, Report};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::output::{Findings, Status, one_line};

pub struct Summary {
    pub(super) tensors: Vec<Verdict>,
    pub(super) only_in_result: Vec<String>,
    pub(super) only_in_reference: Vec<String>,
    pub(super) ignores_missing: bool,
    pub(super) map: Option<Result<Map, String>>,
}

pub(super) struct Verdict {
    pub name: Option<String>,
    /// Or why the two tensors cannot be compared.
    outcome: Result<([DataType; 2], Report), String>,
}

#[derive(Serialize)]
pub(super) struct Map {
    pub file: String,
    pub tensor: Option<String>,
    pub legend: String,
}

impl Verdict {
    pub fn new(name: Option<String>, outcome: Result<([DataType; 2], Report)>) -> Self {
        let outcome = outcome.map_err(|error| format!("{error:#}"));
        Self { name, outcome }
    }

    pub fn report(&self) -> Option<&Report> {
        self.outcome.as_ref().ok().map(|(_, report)| report)
    }

    fn status(&self) -> Status {
        self.report()
            .map_or(Status::BadInput, |it| Status::of(it.passed()))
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
        let first = self.tensors.iter().find_map(|it| {
            let (name, cause) = (it.name.as_deref()?, it.outcome.as_ref().err()?);
            Some(format!("{} was not compared: {cause}", one_line(name)))
        });
        first.or_else(|| self.map.as_ref()?.as_ref().err().cloned())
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
                Ok(([a, b], report)) if has_several && report.passed() => {
                    let weak = if report.is_weak() {
                        ", but zeros would too"
                    } else {
                        ""
                    };
                    write!(f, "passed{weak}; {a} against {b}, ")?;
                    match report.max_error() {
                        0.0 => writeln!(f, "equal"),
                        error => writeln!(f, "largest error {error:.2e}"),
                    }
                }
                Ok((_, report)) => {
                    let weak = "Unless zeros are right, try --ulps or --exact.";
                    writeln!(f, "{}", report.with_advice(weak, "--accept-non-finite"))
                }
            }?;
        }
        for (side, names) in [
            ("result", &self.only_in_result),
            ("reference", &self.only_in_reference),
        ] {
            for name in names {
                writeln!(f, "{}: only in the {side}", one_line(name))?;
            }
        }
        if let Some(Ok(Map {
            file,
            tensor,
            legend,
        })) = &self.map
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
    fn missing(&self) -> usize {
        self.only_in_result.len() + self.only_in_reference.len()
    }

    fn passed(&self) -> bool {
        let agree = self.tensors.iter().all(|it| it.status() == Status::Passed);
        agree && (self.ignores_missing || self.missing() == 0)
    }

    fn write_totals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let missing = self.missing();
        let count = |status| {
            self.tensors
                .iter()
                .filter(|it| it.status() == status)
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
        object.serialize_entry("tensors", &self.tensors)?;
        object.serialize_entry("only_in_result", &self.only_in_result)?;
        object.serialize_entry("only_in_reference", &self.only_in_reference)?;
        object.serialize_entry("map", &self.map.as_ref().and_then(|it| it.as_ref().ok()))?;
        object.end()
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        verdict_json(self).serialize(serializer)
    }
}

fn verdict_json(Verdict { name, outcome }: &Verdict) -> Value {
    let (types, report) = match outcome {
        Ok(compared) => compared,
        Err(cause) => return json!({ "name": name, "passed": false, "error": cause }),
    };
    let non_finite = |it: NonFinite| json!({ "nan": it.nan, "infinite": it.infinite });
    let ranges = report.mismatch_ranges().into_iter();
    json!({
        "name": name,
        "passed": report.passed(),
        "types": types.map(|it| it.to_string()),
        "weak": report.is_weak(),
        "compared": report.compared(),
        "mismatches": report.mismatches(),
        "tolerance": report.tolerance(),
        "max_error": error_json(report.max_error()),
        "worst": report.worst().map(difference_json),
        "first_mismatches": report.first_mismatches().iter().map(difference_json).collect::<Value>(),
        "mismatch_ranges": ranges.map(|it| json!([it.start(), it.end()])).collect::<Value>(),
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
    })
}

/// JSON has no infinity, and the largest double still exceeds whatever a script compares it with.
fn error_json(error: f64) -> f64 {
    error.min(f64::MAX)
}
