//! Preprocessed C++ as a list of tokens, with edits that keep every line where it was.

use std::ops::Range;

use memchr::memmem::find;

struct Token {
    bytes: Range<usize>,
    /// The other bracket of a pair, or the token itself.
    partner: usize,
    is_builtin: bool,
}

/// Holds the headers that the CPU device and hip-compile supply. C++ reserves such a name.
pub(crate) const OWN_FOLDER: &str = "__hip_rs";

pub(super) struct Source<'a> {
    text: &'a [u8],
    tokens: Vec<Token>,
    pragmas: Vec<Range<usize>>,
    line_markers: Vec<Range<usize>>,
    newlines: Vec<usize>,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Source<'a> {
    /// Reads the tokens that follow `marker`.
    pub fn after(marker: &str, text: &'a [u8]) -> Self {
        let mut source = Self {
            text,
            tokens: Vec::new(),
            pragmas: Vec::new(),
            line_markers: Vec::new(),
            newlines: memchr::memchr_iter(b'\n', text).collect(),
            edits: Vec::new(),
        };
        let mut at = find(text, marker.as_bytes()).map_or(0, |start| start + marker.len());
        let (mut open, mut is_builtin) = (Vec::new(), false);
        let own_folder = format!("/{OWN_FOLDER}/");
        while let Some(&first) = text.get(at) {
            let bytes = at..at + token_length(&text[at..]);
            at = bytes.end;
            if text[bytes.clone()].starts_with(b"#pragma") {
                source.pragmas.push(bytes);
            } else if text[bytes.clone()].starts_with(b"# ") {
                is_builtin = find(&text[bytes.clone()], own_folder.as_bytes()).is_some();
                source.line_markers.push(bytes);
            } else if first != b'#' && !first.is_ascii_whitespace() {
                let index = source.tokens.len();
                source.tokens.push(Token {
                    bytes,
                    partner: index,
                    is_builtin,
                });
                if b"([{".contains(&first) {
                    open.push(index);
                } else if b")]}".contains(&first)
                    && let Some(opening) = open.pop()
                {
                    source.tokens[opening].partner = index;
                    source.tokens[index].partner = opening;
                }
            }
        }
        source
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// A token's text. It is empty past either end, so callers need not check an index.
    pub fn word(&self, index: usize) -> &'a str {
        let token = self.tokens.get(index);
        token.map_or("", |token| {
            str::from_utf8(&self.text[token.bytes.clone()]).unwrap_or("?")
        })
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.word(index.wrapping_sub(1))
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.word(index)
            .starts_with(|first: char| first.is_alphabetic() || first == '_')
    }

    pub fn is_builtin(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is_builtin)
    }

    pub fn partner(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.partner)
    }

    /// The token after this one, or after the group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    /// The first of `words` from `index` on, outside any group that opens on the way.
    pub fn seek(&self, mut index: usize, words: &[&str]) -> usize {
        while index < self.tokens.len() && !words.contains(&self.word(index)) {
            index = self.skip(index);
        }
        index
    }

    /// The first token of the declaration or statement that holds `index`.
    pub fn start_of_declaration(&self, mut index: usize) -> usize {
        while !matches!(self.before(index), "" | ";" | "{" | "}") {
            index = self.partner(index - 1).min(index - 1);
        }
        index
    }

    /// The text of some tokens, on one line.
    pub fn spell(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        for index in range.start..range.end.min(self.tokens.len()) {
            if index > range.start
                && self.tokens[index - 1].bytes.end < self.tokens[index].bytes.start
            {
                text.push(' ');
            }
            text.push_str(self.word(index));
        }
        text
    }

    /// `file:line`, from the nearest line marker.
    pub fn location(&self, index: usize) -> String {
        self.location_of_byte(self.tokens[index].bytes.start)
    }

    pub fn location_of_byte(&self, offset: usize) -> String {
        let row = |offset| self.newlines.partition_point(|&newline| newline < offset);
        let earlier = (self.line_markers).partition_point(|marker| marker.start < offset);
        let located = self.line_markers[..earlier].last().and_then(|marker| {
            let text = String::from_utf8_lossy(&self.text[marker.clone()][2..]);
            let (number, rest) = text.split_once(" \"")?;
            let line = number.parse::<usize>().ok()? + row(offset) - row(marker.start);
            Some(format!(
                "{}:{}",
                rest.rsplit_once('"')?.0,
                line.saturating_sub(1)
            ))
        });
        located.unwrap_or_default()
    }

    pub fn replace(&mut self, index: usize, text: &str) {
        if let Some(token) = self.tokens.get(index) {
            self.edits.push((
                token.bytes.clone(),
                format!("{text:width$}", width = token.bytes.len()),
            ));
        }
    }

    /// Removes the tokens between two brackets, and the pragmas among them.
    pub fn erase_inside(&mut self, opening: usize) {
        let closing = self.partner(opening);
        (opening + 1..closing).for_each(|index| self.replace(index, ""));
        let before = |index: usize| {
            let start = self.tokens[index].bytes.start;
            self.pragmas.partition_point(|pragma| pragma.start < start)
        };
        let inside = &self.pragmas[before(opening)..before(closing)];
        (self.edits).extend(inside.iter().map(|bytes| (bytes.clone(), String::new())));
    }

    pub fn insert_after(&mut self, index: usize, text: &str) {
        if let Some(token) = self.tokens.get(index) {
            self.edits
                .push((token.bytes.end..token.bytes.end, format!(" {text} ")));
        }
    }

    pub fn insert_before(&mut self, index: usize, text: &str) {
        if let Some(token) = self.tokens.get(index) {
            let place = token.bytes.start..token.bytes.start;
            self.edits.push((place, format!(" {text} ")));
        }
    }

    /// The offset of each pragma, and what follows the word `pragma`.
    pub fn pragmas(&self) -> Vec<(usize, &'a str)> {
        let text = |bytes: &Range<usize>| {
            str::from_utf8(&self.text[bytes.start + "#pragma".len()..bytes.end])
        };
        let pragmas = self.pragmas.iter();
        pragmas
            .map(|bytes| (bytes.start, text(bytes).unwrap_or_default().trim()))
            .collect()
    }

    pub fn drop_pragmas(&mut self, starts: &[&str]) {
        for (bytes, (_, text)) in self.pragmas.iter().zip(self.pragmas()) {
            if starts.iter().any(|start| text.starts_with(start)) {
                self.edits.push((bytes.clone(), String::new()));
            }
        }
    }

    pub fn edited(mut self) -> Vec<u8> {
        // The sort is stable, so insertions at one place keep their order.
        self.edits
            .sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = Vec::with_capacity(self.text.len());
        let mut copied = 0;
        for (range, text) in self.edits {
            result.extend(&self.text[copied..range.start.max(copied)]);
            result.extend(text.bytes());
            copied = copied.max(range.end);
        }
        result.extend(&self.text[copied..]);
        result
    }
}

/// The length of the token, directive or blank that starts `text`.
fn token_length(text: &[u8]) -> usize {
    let in_word =
        |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii();
    let run = |holds: &dyn Fn(u8) -> bool| {
        text.iter()
            .position(|&byte| !holds(byte))
            .unwrap_or(text.len())
    };
    match text[0] {
        b'#' => run(&|byte| byte != b'\n'),
        b'0'..=b'9' => run(&|byte| in_word(byte) || byte == b'.' || byte == b'\''),
        quote @ (b'"' | b'\'') => {
            let mut length = 1;
            while text
                .get(length)
                .is_some_and(|&byte| byte != quote && byte != b'\n')
            {
                length += 1 + usize::from(text[length] == b'\\');
            }
            text.len().min(length + 1)
        }
        b':' if text.starts_with(b"::") => 2,
        first if in_word(first) => {
            let length = run(&in_word);
            let is_raw = matches!(&text[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            let raw = text[length..].strip_prefix(b"\"").filter(|_| is_raw);
            raw.and_then(raw_string_length)
                .map_or(length, |rest| length + 1 + rest)
        }
        _ => 1,
    }
}

fn raw_string_length(after_quote: &[u8]) -> Option<usize> {
    let delimiter = &after_quote[..find(after_quote, b"(")?];
    let ending = [b")", delimiter, b"\""].concat();
    Some(find(after_quote, &ending)? + ending.len())
}
