//! What a compilation found at each path that it tried. Its result holds for as long as they do.
//!
//! Paths stay as the compiler spelled them, and those where it found nothing count too. So a changed
//! link, another working folder and a new header that hides an old one all show.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::records;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Found {
    Nothing,
    Folder,
    File(blake3::Hash),
    /// A pipe, a device or a file that cannot be read.
    Other,
}

impl Found {
    /// What is at `path` now, and its contents if it is a file.
    fn at(path: &Path) -> (Self, Option<Vec<u8>>) {
        match fs::metadata(path) {
            Err(_) => (Self::Nothing, None),
            Ok(found) if found.is_dir() => (Self::Folder, None),
            Ok(found) => match found.is_file().then(|| fs::read(path)) {
                Some(Ok(contents)) => (Self::File(blake3::hash(&contents)), Some(contents)),
                _ => (Self::Other, None),
            },
        }
    }

    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Nothing => b"nothing",
            Self::Folder => b"folder",
            Self::File(hash) => hash.as_bytes(),
            Self::Other => b"other",
        }
    }
}

const CONTENTS: u8 = b'c';
const LOCATION: u8 = b'l';
const LISTED: u8 = b'f';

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

/// What a compilation found at each path that it tried.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    /// The answer to each question about each path.
    answers: BTreeMap<(u8, String), Vec<u8>>,
    /// Whether the same answers could give another result.
    pub(crate) is_unreliable: bool,
}

impl Reads {
    /// The files that a compiler lists after the fact. That is too little for a cache, so they are not hashed.
    pub fn listed(files: impl Iterator<Item = PathBuf>) -> Self {
        let unread = |file: PathBuf| ((LISTED, file.to_string_lossy().into_owned()), Vec::new());
        Self {
            answers: files.map(unread).collect(),
            is_unreliable: true,
        }
    }

    /// Notes what is at `path`. Returns its contents, if it is a file that was not noted before.
    pub(crate) fn add(&mut self, path: &Path) -> Option<Vec<u8>> {
        let question = self.question(CONTENTS, path);
        if self.answers.contains_key(&question) {
            return None;
        }
        let (found, contents) = Found::at(path);
        self.answers.insert(question, found.as_bytes().to_vec());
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

    /// Adds the reads of another attempt. If they disagree, a file changed between the two.
    pub(crate) fn merge(&mut self, other: Self) {
        self.is_unreliable |= other.is_unreliable;
        for (question, answer) in other.answers {
            let earlier = self.answers.insert(question, answer.clone());
            self.is_unreliable |= earlier.is_some_and(|earlier| earlier != answer);
        }
    }

    /// Drops the paths that are `unwanted`, unless some file was found, which could ask for more.
    pub(crate) fn forget(&mut self, unwanted: impl Fn(&Path) -> bool) {
        if !(self.answers.iter()).any(|((about, _), answer)| is_file(*about, answer)) {
            self.answers.retain(|(_, path), _| !unwanted(path.as_ref()));
        }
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

/// The paths at which there was a file.
pub(crate) fn files(encoded: &[u8]) -> Vec<PathBuf> {
    let (mut records, mut files) = (records::iter(encoded), Vec::new());
    while let Some(((about, path), (_, answer))) = records.next().zip(records.next()) {
        if is_file(about, answer) {
            files.extend(str::from_utf8(path).map(PathBuf::from));
        }
    }
    files
}

fn is_file(about: u8, answer: &[u8]) -> bool {
    about == LISTED || about == CONTENTS && answer.len() == blake3::OUT_LEN
}

pub(crate) fn still_hold(encoded: &[u8]) -> bool {
    let mut records = records::iter(encoded);
    while let Some(((about, path), (_, answer))) = records.next().zip(records.next()) {
        let holds = str::from_utf8(path).is_ok_and(|path| match about {
            LOCATION => location(path.as_ref()) == answer,
            _ => Found::at(path.as_ref()).0.as_bytes() == answer,
        });
        if !holds {
            return false;
        }
    }
    true
}
