//! The reserved names in a source's files as they are written. Preprocessing leaves no trace of a
//! name that only a directive has.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use memchr::memmem::find;

use super::headers::PRELUDE_END;

#[derive(Default)]
pub(super) struct Mentions {
    /// Those that start with `__` or `HIP_`, outside comments.
    pub names: BTreeSet<String>,
    /// Those that directly follow `__has_builtin`.
    pub queried: BTreeSet<String>,
    files: BTreeSet<OsString>,
}

impl Mentions {
    pub fn read(&mut self, mut text: &[u8]) {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let (mut is_quoted, mut previous) = (false, &text[..0]);
        while let Some(first) = text.first() {
            let until = |end: &[u8]| find(&text[2..], end).map_or(text.len(), |at| at + 2);
            let length = match text {
                [b'/', b'/', ..] if !is_quoted => until(b"\n"),
                [b'/', b'*', ..] if !is_quoted => until(b"*/") + 2,
                [b'\\', _, ..] => 2,
                [b'\'', b'"', b'\'', ..] if !is_quoted => 3,
                _ => text.iter().take_while(|byte| in_word(byte)).count().max(1),
            };
            let token;
            (token, text) = text.split_at(length.min(text.len()));
            is_quoted = *first != b'\n' && is_quoted != (*first == b'"');
            if token.starts_with(b"__") || token.starts_with(b"HIP_") {
                let name = String::from_utf8_lossy(token).into_owned();
                if previous == b"__has_builtin" {
                    self.queried.insert(name.clone());
                }
                self.names.insert(name);
            }
            if in_word(first) {
                previous = token;
            }
        }
    }

    /// Reads the files that the preprocessor entered, but for the device's own.
    pub fn read_includes(&mut self, preprocessed: &[u8]) {
        let start = find(preprocessed, PRELUDE_END.as_bytes()).unwrap_or(0);
        let (prelude, rest) = preprocessed.split_at(start);
        let own = entered(prelude).last().unwrap_or_default();
        let own = Path::new(&own).parent();
        for file in entered(rest) {
            let is_own = own.is_some_and(|own| Path::new(&file).starts_with(own));
            // What is no plain file, such as `<built-in>`, has no text to read again.
            if !is_own
                && self.files.insert(file.clone())
                && fs::metadata(&file).is_ok_and(|facts| facts.is_file())
            {
                self.read(&fs::read(file).unwrap_or_default());
            }
        }
    }
}

/// The files of the line markers that have the flag 1.
fn entered(preprocessed: &[u8]) -> impl Iterator<Item = OsString> {
    preprocessed
        .split(|&byte| byte == b'\n')
        .filter_map(|line| {
            let rest = line.strip_prefix(b"# 1 \"")?;
            let (name, flags) = rest.split_at(memchr::memrchr(b'"', rest)?);
            flags.starts_with(b"\" 1").then(|| unescaped(name))
        })
}

fn unescaped(mut text: &[u8]) -> OsString {
    let mut bytes = Vec::new();
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', a @ b'0'..=b'3', b, c, rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return OsString::from_vec(bytes),
        };
        bytes.push(byte);
    }
}
