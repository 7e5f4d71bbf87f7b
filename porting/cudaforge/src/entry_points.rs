//! Finds the functions that a source gives to Rust.

/// The host functions that preprocessed C++ defines as `extern "C"`.
pub(crate) fn defined_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (at, keyword) in text.match_indices("extern") {
        let Some(rest) = text[at + keyword.len()..]
            .trim_start()
            .strip_prefix("\"C\"")
        else {
            continue;
        };
        match rest.trim_start().strip_prefix('{') {
            Some(block) => names.extend(declarations(block).filter_map(host_function)),
            None => names.extend(declarations(rest).next().and_then(host_function)),
        }
    }
    names
}

/// Each declaration up to the end of the scope, as its text outside any brackets. It keeps the
/// opening ones, so a function's definition ends in `name( {`.
fn declarations(text: &str) -> impl Iterator<Item = String> {
    let mut letters = text.chars();
    std::iter::from_fn(move || {
        let (mut outline, mut depth) = (String::new(), 0_u32);
        while let Some(letter) = letters.next() {
            outline.extend((depth == 0).then_some(letter));
            match letter {
                '"' | '\'' => loop {
                    match letters.next()? {
                        '\\' => drop(letters.next()),
                        next if next == letter || next == '\n' => break,
                        _ => {}
                    }
                },
                '(' | '{' => depth += 1,
                ')' | '}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if depth == 0 && matches!(letter, ';' | '}') {
                return Some(outline);
            }
        }
        None
    })
}

fn host_function(outline: String) -> Option<String> {
    let (head, _) = outline.strip_suffix('{')?.rsplit_once('(')?;
    let words = head.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let is_hidden =
        |word: &&str| matches!(*word, "__global__" | "__device__" | "static" | "struct");
    let name = words.last().filter(|_| !words.iter().any(is_hidden))?;
    Some((*name).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_host_functions_with_a_body_and_c_linkage_count() {
        let text = r#"
            extern "C" __global__ void __launch_bounds__(32) kernel(int* x) {}
            extern "C" void declared(int);
            void plain() {}
            extern"C" __attribute__((visibility("default"))) void* first(void (*f)(int)) { puts("}"); }
            extern "C" {
                int second(char c = '{') noexcept { if (c) { return 1; } return 0; }
                static void own() {}
                struct alignas(8) S { int f() { return 0; } };
                void third() {}
            }
            void after() {}"#;
        assert_eq!(defined_in(text), ["first", "second", "third"]);
    }
}
