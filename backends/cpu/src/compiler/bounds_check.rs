//! Takes a kernel's opening bounds check out of the loop over its threads.
//!
//! Compilers do not vectorise a loop around `if (i < n)`. Where `i` is the global index and `n` an
//! argument, the check holds for a whole row of threads if it holds for the last. So each kernel
//! gets a way to be asked about that, and a way to skip the check (prelude/launch.h).

use std::ops::Range;

use super::tokens::Source;

const GLOBAL_INDICES: [&str; 4] = [
    "blockIdx.x*blockDim.x+threadIdx.x",
    "blockDim.x*blockIdx.x+threadIdx.x",
    "threadIdx.x+blockIdx.x*blockDim.x",
    "threadIdx.x+blockDim.x*blockIdx.x",
];

/// `body` is the index of a kernel's opening brace.
pub(super) fn rewrite(source: &mut Source<'_>, parameters: Range<usize>, body: usize) {
    let answer = |holds: &str| {
        format!(
            "if (::__hipcpu::bounds == ::__hipcpu::Asked) {{ ::__hipcpu::answer({holds}); return; }}"
        )
    };
    let Some(check) = Check::find(source, parameters, body) else {
        return source.insert_after(body, &answer("true"));
    };
    let Check { index, limit, .. } = check;
    // A narrower index could wrap around inside the row.
    source.insert_after(
        check.keyword - 1,
        &answer(&format!("sizeof({index}) >= 4 && {index} < {limit}")),
    );
    let shortcut = if check.is_negated {
        "!= ::__hipcpu::Hold &&"
    } else {
        "== ::__hipcpu::Hold ||"
    };
    source.insert_after(check.keyword + 1, &format!("::__hipcpu::bounds {shortcut}"));
}

/// `TYPE index = GLOBAL INDEX; if (index < limit)`, or `>=`, at the very start of a kernel.
#[derive(Clone, Copy)]
struct Check<'a> {
    keyword: usize,
    index: &'a str,
    limit: &'a str,
    is_negated: bool,
}

impl<'a> Check<'a> {
    fn find(source: &Source<'a>, mut parameters: Range<usize>, body: usize) -> Option<Self> {
        let equals = (body + 1..).find(|&token| !source.is_name(token))?;
        let end = source.seek(equals, &[";", "}"]);
        let words = |range: Range<usize>| range.map(|token| source.word(token)).collect::<Vec<_>>();
        let type_words = words(body + 1..equals - 1);
        let is_plain_declaration = source.word(equals) == "="
            && !type_words.is_empty()
            && !type_words
                .iter()
                .any(|word| matches!(*word, "static" | "__shared__" | "do"));

        // Wherever casts and brackets stand, the value grows with the thread and stays below 2^31.
        let mut value = words(equals + 1..end);
        value.retain(|word| {
            !type_words.contains(word)
                && !matches!(
                    *word,
                    "(" | ")" | "<" | ">" | "static_cast" | "size_t" | "unsigned" | "long" | "int"
                )
        });
        let is_global_index = GLOBAL_INDICES.contains(&&*value.concat());

        let (index, limit, is_negated) = match words(end..end + 8)[..] {
            [";", "if", "(", index, "<", limit, ")", _] => (index, limit, false),
            [";", "if", "(", index, ">", "=", limit, ")"] => (index, limit, true),
            _ => return None,
        };
        let is_argument = parameters.any(|token| source.word(token) == limit);
        (is_plain_declaration && is_global_index && is_argument && index == source.before(equals))
            .then_some(Self {
                keyword: end + 1,
                index,
                limit,
                is_negated,
            })
    }
}
