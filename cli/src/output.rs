//! How a subcommand's findings leave the program.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    BadInput,
}

impl Status {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        (status as u8).into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

/// What a subcommand found. Its text ends in a newline.
pub trait Findings: Display + Serialize {
    fn status(&self) -> Status;

    /// What was wrong with the part of the input that gave no findings.
    fn complaint(&self) -> Option<String> {
        None
    }

    /// Whether a file went to standard output, so that the findings must go to standard error.
    fn has_taken_standard_output(&self) -> bool {
        false
    }
}

/// Prints the findings, or the error on standard error.
pub fn finish(findings: Result<impl Findings>, format: Format) -> Status {
    let printed = findings.and_then(|findings| {
        let text = match format {
            Format::Text => Printable(&findings.to_string()).to_string(),
            Format::Json => json(&findings)?,
        };
        if findings.has_taken_standard_output() {
            print(io::stderr(), &text)?;
        } else {
            print(io::stdout(), &text)?;
        }
        findings.complaint().inspect(|cause| complain(cause));
        Ok(findings.status())
    });
    printed.unwrap_or_else(|error| refuse(&format!("{error:#}"), format))
}

/// Reports bad input.
pub fn refuse(cause: &str, format: Format) -> Status {
    complain(cause);
    if format == Format::Json {
        _ = json(&serde_json::json!({ "error": cause }))
            .and_then(|text| print(io::stdout(), &text));
    }
    Status::BadInput
}

fn complain(cause: &str) {
    _ = writeln!(io::stderr(), "error: {}", Printable(cause));
}

/// For a name from a file. All else in it is escaped on its way out.
pub fn one_line(name: &str) -> String {
    name.replace('\n', "\\n")
}

fn print(to: impl Write, text: &str) -> Result<()> {
    let mut out = BufWriter::new(to);
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// In printable ASCII, since JSON itself lets the upper control codes through.
fn json(value: &impl Serialize) -> Result<String> {
    let mut ascii = String::new();
    for unit in serde_json::to_string_pretty(value)?.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => ascii.push(byte.into()),
            _ => write!(ascii, "\\u{unit:04x}")?,
        }
    }
    Ok(ascii + "\n")
}

/// Text with nothing in it that a terminal would obey.
struct Printable<'a>(&'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const KEPT: [char; 5] = ['\n', '\t', '\\', '"', '\''];
        for piece in self.0.split_inclusive(KEPT) {
            let (text, kept) = piece.split_at(piece.trim_end_matches(KEPT).len());
            write!(f, "{}{kept}", text.escape_debug())?;
        }
        Ok(())
    }
}
