//! The files that clang read, from the Makefile rule that it can write.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, mem};

/// The options that have clang write the rule to `file`. Its driver drops `-MD` when it compiles for
/// the device alone.
pub fn options(file: &Path) -> impl Iterator<Item = &OsStr> {
    let words = ["-MT", "unit", "-sys-header-deps", "-dependency-file"].map(OsStr::new);
    let words = words.into_iter().chain([file.as_os_str()]);
    words.flat_map(|word| ["-Xclang".as_ref(), word])
}

/// The files that the rule names, without those in the compilation's own folder, where `file` is.
pub fn read(file: &Path) -> Vec<PathBuf> {
    let rule = fs::read(file).unwrap_or_default();
    let mut files = prerequisites(&String::from_utf8_lossy(&rule));
    files.retain(|read| file.parent().is_none_or(|folder| !read.starts_with(folder)));
    files
}

fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(": ").unwrap_or_default().1;
    let mut files = Vec::new();
    let mut file = String::new();
    let mut letters = list.chars().chain(['\n']).peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => file.extend(letters.next()),
            ('\\', Some('\n' | '\r')) => {}
            (' ' | '\n' | '\r', _) if file.is_empty() => {}
            (' ' | '\n' | '\r', _) => files.push(mem::take(&mut file).into()),
            _ => file.push(letter),
        }
    }
    files
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_continued_lines_are_undone() {
        let files = super::prerequisites("C:\\k.out: a.hip my\\ dir/b\\#$$.h \\\r\n  C:\\inc\\c.h");
        assert_eq!(
            files,
            ["a.hip", "my dir/b#$.h", "C:\\inc\\c.h"].map(std::path::PathBuf::from)
        );
    }
}
