//! Reads a list of options in clang's spelling.

use std::path::Path;

use crate::Error;

/// The flags whose value is the rest of the word, or else the next word.
const WITH_VALUE: [&str; 11] = [
    "-D",
    "-U",
    "-I",
    "--include-path=",
    "--include-directory=",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-mllvm",
    "-Xclang",
];

/// One option, with its value if it has one.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    /// A flag that takes a value, such as `-I`. It is empty for any other option.
    pub flag: &'static str,
    /// The flag's value, or the whole of any other option.
    pub value: &'a str,
    /// The one or two words that spell it.
    pub words: &'a [String],
}

impl Argument<'_> {
    /// Whether the value is a folder to search for headers.
    pub fn is_include_path(&self) -> bool {
        self.flag.starts_with("--include-")
            || matches!(self.flag, "-I" | "-isystem" | "-iquote" | "-idirafter")
    }
}

/// The option that searches `folder` for headers.
pub fn include_path(folder: &Path) -> Result<String, Error> {
    match folder.to_str() {
        Some("") => Ok("-I.".to_owned()),
        Some(text) => Ok(format!("-I{text}")),
        None => Err(Error::Input(format!(
            "the include path {} is not UTF-8",
            folder.display()
        ))),
    }
}

/// Pairs each flag with its value.
pub fn parse(mut words: &[String]) -> Result<Vec<Argument<'_>>, String> {
    let mut arguments = Vec::new();
    while let [word, rest @ ..] = words {
        let flag = WITH_VALUE.into_iter().find(|flag| word.starts_with(flag));
        let flag = flag.unwrap_or_default();
        let (value, count) = match (&word[flag.len()..], rest) {
            ("", [next, ..]) if !flag.is_empty() => (&next[..], 2),
            ("", []) if !flag.is_empty() => {
                return Err(format!("the option {flag} lacks its value"));
            }
            (attached, _) => (attached, 1),
        };
        let (own, later) = words.split_at(count);
        arguments.push(Argument {
            flag,
            value,
            words: own,
        });
        words = later;
    }
    Ok(arguments)
}
