//! Reads the Makefile rule that `clang -MD` writes.

use std::mem;
use std::path::PathBuf;

pub(super) fn prerequisites(rule: &str) -> Vec<PathBuf> {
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
