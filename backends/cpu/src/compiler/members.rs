//! Gives a class's static constants a definition, which code that is not optimised may need.
//!
//! `static const int N = 16;` has none, so passing it by reference links only once the call is inlined.

use super::tokens::Source;

pub(super) fn define_constants(source: &mut Source<'_>) {
    // For each open brace, whether it is that of a class.
    let mut scopes = Vec::new();
    for index in source.indices() {
        match source.word(index) {
            "{" => scopes.push(opens_class(source, index)),
            "}" => drop(scopes.pop()),
            "static" if scopes.last() == Some(&true) && is_plain_constant(source, index) => {
                source.insert_after(index, "constexpr");
            }
            _ => {}
        }
    }
}

fn opens_class(source: &Source<'_>, brace: usize) -> bool {
    let mut is_class = false;
    let mut index = source.start_of_declaration(brace);
    while index < brace {
        match (source.before(index), source.word(index)) {
            ("<" | ",", "class") | ("__attribute__" | "alignas", "(") => {}
            (_, "struct" | "class" | "union") => is_class = true,
            (_, "(" | "=") => is_class = false,
            _ => {}
        }
        index = source.skip(index);
    }
    is_class
}

/// Whether it is a variable with a value, and neither `constexpr` nor `inline`.
fn is_plain_constant(source: &Source<'_>, keyword: usize) -> bool {
    let end = source.seek(keyword, &["=", "{", "(", ";"]);
    let mut words = (source.start_of_declaration(keyword)..end).map(|index| source.word(index));
    matches!(source.word(end), "=" | "{")
        && source.is_name(end - 1)
        && source.word(end + 1) != "="
        && !words.any(|word| matches!(word, "constexpr" | "inline" | "__shared__"))
}
