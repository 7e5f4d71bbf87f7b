//! Turns the headers' Doxygen into Markdown that holds no doctests, links or HTML.

use syn::visit_mut::VisitMut;
use syn::{Attribute, Expr, Item, Lit, Meta};

/// Rewrites the documentation of `item` and of its fields and members.
pub fn convert(item: &mut Item) {
    struct Convert;
    impl VisitMut for Convert {
        fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
            let comment: Vec<_> = attrs.iter().filter_map(doc_text).collect();
            if !comment.is_empty() {
                attrs.retain(|attr| !attr.path().is_ident("doc"));
                attrs.splice(0..0, attributes(&comment.join("\n")));
            }
        }
    }
    Convert.visit_item_mut(item);
}

/// The `#[doc]` attributes for one Doxygen comment.
fn attributes(comment: &str) -> Vec<Attribute> {
    let attribute = |line: String| {
        let line = if line.is_empty() {
            line
        } else {
            format!(" {line}")
        };
        syn::parse_quote!(#[doc = #line])
    };
    markdown(comment).into_iter().map(attribute).collect()
}

fn doc_text(attr: &Attribute) -> Option<String> {
    if let Meta::NameValue(pair) = &attr.meta
        && let Expr::Lit(literal) = &pair.value
        && let Lit::Str(text) = &literal.lit
    {
        return pair.path.is_ident("doc").then(|| text.value());
    }
    None
}

/// The comment of each macro that `header` defines. Clang keeps none of them.
pub fn macro_comments(header: &str) -> Vec<(String, String)> {
    let lines: Vec<_> = header.lines().collect();
    let comment = |(index, line): (usize, &&str)| {
        let name = line.strip_prefix("#define ")?.split_whitespace().next()?;
        Some((name.to_owned(), macro_comment(&lines, index)?))
    };
    lines.iter().enumerate().filter_map(comment).collect()
}

/// The comment behind the definition on `line`, or else just above it.
fn macro_comment(header: &[&str], line: usize) -> Option<String> {
    let behind = |line: &str| line.split_once("///<").map(|(_, text)| text.to_owned());
    // A long definition continues on the next line, and a long comment likewise.
    let last = line
        + header[line..]
            .iter()
            .take_while(|line| line.ends_with('\\'))
            .count();
    if let Some(first) = header.get(last).and_then(|line| behind(line)) {
        let more = header[last + 1..]
            .iter()
            .take_while(|line| line.trim_start().starts_with("///<"));
        return Some(
            more.filter_map(|line| behind(line))
                .fold(first, |text, line| text + "\n" + &line),
        );
    }
    let above = &header[..line];
    if !above.last()?.trim_end().ends_with("*/") {
        return None;
    }
    let start = above.iter().rposition(|line| line.contains("/*"))?;
    let text = above[start..].join("\n");
    let text = text.trim().strip_prefix("/**")?.strip_suffix("*/")?;
    Some(
        text.lines()
            .map(|line| line.trim_start().trim_start_matches('*'))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn markdown(comment: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut in_code = false;
    let mut in_params = false;
    for line in without_group_text(comment)
        .trim_start()
        .trim_start_matches('<')
        .lines()
    {
        let (command, rest) = split_command(line.trim());
        if in_code {
            in_code = !matches!(command, "endcode" | "endverbatim");
            lines.push(if in_code {
                line.replace("```", "'''")
            } else {
                "```".to_owned()
            });
            continue;
        }
        let label = match command {
            "code" | "verbatim" => {
                in_code = true;
                lines.extend([String::new(), "```text".to_owned()]);
                continue;
            }
            "param" | "tparam" => {
                if !in_params {
                    lines.push(String::new());
                }
                in_params = true;
                lines.push(parameter(rest));
                continue;
            }
            "{" | "}" | "ingroup" | "defgroup" | "addtogroup" | "file" => continue,
            "brief" | "details" => "",
            "return" | "returns" | "retval" => "**Returns** ",
            "see" | "sa" => "**See also** ",
            "note" => "**Note:** ",
            "warning" => "**Warning:** ",
            "deprecated" => "**Deprecated.** ",
            "bug" => "**Known bug:** ",
            _ => {
                let is_rule = line.trim().bytes().all(|byte| b"-=*/".contains(&byte));
                lines.push(if is_rule { String::new() } else { inline(line) });
                continue;
            }
        };
        in_params = false;
        lines.extend([
            String::new(),
            format!("{label}{}", inline(rest)).trim_end().to_owned(),
        ]);
    }
    if in_code {
        lines.push("```".to_owned());
    }
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").trim().lines().map(str::to_owned).collect()
}

/// Clang joins the comments that open or close a group to that of the next item.
fn without_group_text(comment: &str) -> &str {
    let comment = comment
        .rsplit("/**")
        .find(|part| part.contains(char::is_alphabetic))
        .unwrap_or(comment);
    let opening = comment.rfind("@{");
    opening
        .and_then(|start| Some(&comment[start + comment[start..].find("@brief")?..]))
        .unwrap_or(comment)
}

/// `@param[in] x` gives `param` and `[in] x`.
fn split_command(line: &str) -> (&str, &str) {
    let Some(rest) = line.strip_prefix(['@', '\\']) else {
        return ("", line);
    };
    let length = if rest.starts_with(['{', '}']) {
        1
    } else {
        rest.find(|c: char| !c.is_ascii_alphabetic())
            .unwrap_or(rest.len())
    };
    (
        &rest[..length],
        rest[length..].trim_start_matches([' ', '\t', ':']),
    )
}

fn parameter(text: &str) -> String {
    let (direction, text) = match text.strip_prefix('[').and_then(|text| text.split_once(']')) {
        Some((direction, text)) => (format!(" ({})", inline(direction)), text.trim_start()),
        None => (String::new(), text),
    };
    let (name, description) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let description = description.trim_start_matches([' ', '-']);
    format!(
        "- `{}`{direction}: {}",
        name.replace('`', ""),
        inline(description)
    )
    .trim_end()
    .to_owned()
}

fn inline(text: &str) -> String {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut words = Vec::new();
    let mut names_code = false;
    for word in text.split_whitespace() {
        if matches!(word, "@p" | "\\p" | "@c" | "\\c" | "@ref" | "\\ref") {
            names_code = true;
            continue;
        }
        let reference = word
            .strip_prefix('#')
            .or(std::mem::take(&mut names_code).then_some(word));
        words.push(match reference.filter(|word| word.starts_with(is_name)) {
            Some(word) => {
                let (name, rest) = word.split_at(word.find(|c| !is_name(c)).unwrap_or(word.len()));
                format!("`{name}`{}", escape(rest))
            }
            None if word.contains("://") => format!("`{}`", word.replace('`', "")),
            None => escape(word),
        });
    }
    words.join(" ")
}

fn escape(word: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in word.chars().enumerate() {
        if "\\`*[]<>#|~".contains(character) || index == 0 && character == '_' {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doxygen_becomes_markdown() {
        let comment = "  @brief Frees @p ptr.\n @ingroup Memory\n\n  @param[in] ptr  A T* or <none>\n  @param n - Count\n\n        indented [text]\n  @returns #hipSuccess, see https://example.com/a";
        let expected = [
            "Frees `ptr`.",
            "",
            "- `ptr` (in): A T\\* or \\<none\\>",
            "- `n`: Count",
            "",
            "indented \\[text\\]",
            "",
            "**Returns** `hipSuccess`, see `https://example.com/a`",
        ];
        assert_eq!(markdown(comment), expected);
    }

    #[test]
    fn a_group_does_not_describe_its_first_item() {
        assert_eq!(
            markdown("@defgroup A Memory\n@{\nAll of it.\n/\n/**\n Allocates."),
            ["Allocates."]
        );
        assert_eq!(
            markdown("@{\nAll of it.\n@brief Allocates."),
            ["Allocates."]
        );
    }

    #[test]
    fn code_is_never_a_doctest() {
        assert_eq!(
            markdown("@code\n  f();\n@endcode\n```"),
            ["```text", "  f();", "```", "\\`\\`\\`"]
        );
        assert_eq!(markdown("@code{.c}\nf();"), ["```text", "f();", "```"]);
    }

    #[test]
    fn a_macro_has_the_comment_behind_or_above_it() {
        let header = [
            "/** Above,",
            " * twice.*/",
            "#define A 1",
            "#define B 2 ///< Behind,",
            "  ///< twice.",
            "#define C 3",
        ];
        assert_eq!(macro_comment(&header, 2).unwrap(), "Above,\n twice.");
        assert_eq!(macro_comment(&header, 3).unwrap(), " Behind,\n twice.");
        assert_eq!(macro_comment(&header, 5), None);
    }
}
