//! What a compilation found at each path that it tried. Its result holds for as long as they do.
//!
//! Paths stay as the compiler spelled them, and those where it found nothing count too. So a changed
//! link, another working folder and a new header that hides an old one all show.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::records;

/// A hash of the file at `path` with its contents, or else a word for what is there.
fn look_at(path: &Path) -> (Vec<u8>, Option<Vec<u8>>) {
    let word: &[u8] = match fs::metadata(path) {
        Err(_) => b"nothing",
        Ok(found) if found.is_dir() => b"folder",
        Ok(found) => match found.is_file().then(|| fs::read(path)) {
            Some(Ok(contents)) => {
                return (blake3::hash(&contents).as_bytes().to_vec(), Some(contents));
            }
            _ => b"other",
        },
    };
    (word.to_vec(), None)
}

const CONTENTS: u8 = b'c';
const LOCATION: u8 = b'l';

fn location(path: &Path) -> Vec<u8> {
    let real = fs::canonicalize(path).unwrap_or_default();
    real.into_os_string().into_encoded_bytes()
}

/// Whether this text could compile differently tomorrow, with no file changed.
pub(crate) fn is_volatile(text: &[u8]) -> bool {
    ["__DATE__", "__TIME__", "__TIMESTAMP__"]
        .iter()
        .any(|word| memmem::find(text, word.as_bytes()).is_some())
}

#[derive(Default)]
pub(crate) struct Reads {
    /// The answer to each question about each path.
    answers: BTreeMap<(u8, String), Vec<u8>>,
    /// Whether the same answers could give another result.
    pub(crate) is_unreliable: bool,
}

impl Reads {
    /// Notes what is at `path`. Returns its contents, if it is a file that was not noted before.
    pub(crate) fn add(&mut self, path: &Path) -> Option<Vec<u8>> {
        let question = self.question(CONTENTS, path);
        if self.answers.contains_key(&question) {
            return None;
        }
        let (found, contents) = look_at(path);
        self.answers.insert(question, found);
        self.is_unreliable |= contents.as_deref().is_some_and(is_volatile);
        contents
    }

    /// Notes where `path` leads.
    pub(crate) fn add_location(&mut self, path: &Path) {
        let question = self.question(LOCATION, path);
        self.answers.insert(question, location(path));
    }

    fn question(&mut self, about: u8, path: &Path) -> (u8, String) {
        self.is_unreliable |= path.to_str().is_none();
        (about, path.to_string_lossy().into_owned())
    }

    /// The form that [`still_hold`] takes.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut encoded = Vec::new();
        for ((about, path), answer) in &self.answers {
            records::push(&mut encoded, *about, path);
            records::push(&mut encoded, b'=', answer);
        }
        encoded
    }
}

/// Each question's kind and path, and its answer.
fn decode(encoded: &[u8]) -> impl Iterator<Item = (u8, &Path, &[u8])> {
    let mut records = records::iter(encoded);
    std::iter::from_fn(move || {
        let ((about, path), (_, answer)) = records.next().zip(records.next())?;
        Some((about, Path::new(str::from_utf8(path).ok()?), answer))
    })
}

/// The paths at which there was a file.
pub(crate) fn files(encoded: &[u8]) -> Vec<PathBuf> {
    let files = decode(encoded)
        .filter(|&(about, _, answer)| about == CONTENTS && answer.len() == blake3::OUT_LEN);
    files.map(|(_, path, _)| path.to_owned()).collect()
}

pub(crate) fn still_hold(encoded: &[u8]) -> bool {
    decode(encoded).all(|(about, path, answer)| match about {
        LOCATION => location(path) == answer,
        _ => look_at(path).0 == answer,
    })
}
