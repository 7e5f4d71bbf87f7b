//! The paths that hiprtc tried, as `helper/lookups.c` reports them, and which of them matter.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::Reads;

/// A path that the compiler tried.
pub(super) struct Lookup {
    /// As the compiler spelled lookup.
    path: PathBuf,
    /// Whether it wanted the contents, and not only to know what is there.
    is_read: bool,
    /// The type, inode, size and time of last change of what was there, or zeros.
    stamp: [u64; 5],
}

impl Lookup {
    pub fn parse(bytes: &[u8], is_read: bool) -> Option<Self> {
        let (stamp, path) = bytes.split_first_chunk::<40>()?;
        let (words, _) = stamp.as_chunks();
        Some(Self {
            path: OsStr::from_bytes(path).into(),
            is_read,
            stamp: std::array::from_fn(|index| u64::from_ne_bytes(words[index])),
        })
    }

    /// Whether there was anything.
    fn was_found(&self) -> bool {
        self.stamp[0] != 0
    }

    /// Whether there was a folder.
    fn was_folder(&self) -> bool {
        self.stamp[0] == libc::S_IFDIR.into()
    }

    /// The number that the file system has for what was there.
    fn inode(&self) -> u64 {
        self.stamp[1]
    }

    /// Whether the path still leads to what the compiler found, with the same contents.
    fn still_holds(&self) -> bool {
        match fs::metadata(&self.path) {
            Err(_) => !self.was_found(),
            Ok(now) if now.is_dir() => self.was_folder(),
            Ok(now) => {
                let kind = (now.mode() & libc::S_IFMT).into();
                let [seconds, nanoseconds] =
                    [now.ctime(), now.ctime_nsec()].map(i64::cast_unsigned);
                self.stamp == [kind, now.ino(), now.size(), seconds, nanoseconds]
            }
        }
    }
}

/// What the compiler's result depends on.
pub(super) fn reads(lookups: &[Lookup], scratch: &Path) -> Reads {
    let position = |from: usize, is_wanted: &dyn Fn(&Lookup, &Path) -> bool| {
        let is_wanted = |lookup: &Lookup| {
            lookup
                .path
                .strip_prefix(scratch)
                .is_ok_and(|path| is_wanted(lookup, path))
        };
        Some(from + lookups[from..].iter().position(is_wanted)?)
    };
    // Before and after the search for headers, clang's driver tries a hundred places for tools that
    // it does not use. The search starts at comgr's own headers, and is over when an output is read.
    let start = position(0, &|_, path| path.ends_with("include"));
    let is_output = |lookup: &Lookup, path: &Path| {
        lookup.is_read && path.iter().nth(1).is_some_and(|name| name == "output")
    };
    let end = start.and_then(|start| position(start, &is_output));
    let search = start.unwrap_or(0)..end.unwrap_or(lookups.len());

    let is_systems = |path: &Path| {
        ["/proc", "/sys", "/etc"]
            .iter()
            .any(|folder| path.starts_with(folder))
    };
    let matters = |(index, lookup): &(usize, &Lookup)| {
        // A folder that is there matters only through what is sought in lookup.
        !lookup.path.starts_with(scratch)
            && !lookup.was_folder()
            && (search.contains(index)
                || lookup.is_read && lookup.was_found() && !is_systems(&lookup.path))
    };
    let mut reads = Reads::default();
    for (_, lookup) in lookups.iter().enumerate().filter(matters) {
        reads.add(&lookup.path);
        reads.is_unreliable |= !lookup.still_holds();
    }
    // Clang looks only once in a folder that has two names, so they must go on leading to lookup.
    let mut names: HashMap<_, HashSet<_>> = HashMap::new();
    for folder in lookups[search].iter().filter(|lookup| lookup.was_folder()) {
        if !folder.path.starts_with(scratch) {
            names
                .entry(folder.inode())
                .or_default()
                .insert(&folder.path);
        }
    }
    for name in names.values().filter(|all| all.len() > 1).flatten() {
        reads.add_location(name);
    }
    // Clang tries the working folder for its built-in header. If that does not show as a relative
    // path, it has resolved the others too.
    if lookups.iter().all(|lookup| lookup.path.is_absolute()) {
        reads.add_location(".".as_ref());
    }
    reads.is_unreliable |= !lookups.iter().any(|lookup| lookup.is_read);
    reads
}
