//! Keeps g++ from blurring the control flow of traced code.

use std::collections::BTreeSet;

use super::tokens::Source;

pub(super) fn rewrite(source: &mut Source<'_>) {
    let jumps = source
        .indices()
        .filter(|&index| source.before(index) == "goto");
    let labels: BTreeSet<_> = jumps.map(|index| source.word(index)).collect();
    for index in source.indices() {
        let before_body = match source.word(index) {
            "do" => index,
            "for" | "while" => source.partner(index + 1),
            word if labels.contains(word) && is_label(source, index) => {
                source.insert_after(index + 1, "::__hipcpu::kept_statement();");
                continue;
            }
            _ => continue,
        };
        // Two loops that start at the same instruction would look like one.
        if source.word(before_body + 1) != ";" {
            source.insert_after(
                before_body,
                "if (::__hipcpu::kept_statement(), false) {} else",
            );
        }
        // A loop must end where its source does, to tell which ways out of it lie inside.
        if source.word(before_body + 1) == "{" {
            let last = source.partner(before_body + 1) - 1;
            source.insert_after(last, "::__hipcpu::kept_statement();");
        }
    }
}

/// Only one among the statements of a block, as a second statement must fit behind it.
fn is_label(source: &Source<'_>, mut index: usize) -> bool {
    let has_colon = source.word(index + 1) == ":";
    while source.before(index) == ":" {
        index = source.start_of_declaration(index);
        if !matches!(source.word(index), "case" | "default") && source.word(index + 1) != ":" {
            return false;
        }
    }
    has_colon && matches!(source.before(index), ";" | "{" | "}")
}
