//! Names what only a GPU can run, where the C++ compiler would be obscure or wrong.

use super::symbols::HOST_VARIABLE;
use super::tokens::Source;

const GPU_BUILTINS: [&str; 5] = [
    "__builtin_amdgcn_",
    "__hip_ds_",
    "__nvvm_",
    "__ockl_",
    "__ocml_",
];

pub(super) fn check(source: &Source<'_>) -> Result<(), String> {
    for index in source.indices() {
        let word = source.word(index);
        let problem = match word {
            _ if GPU_BUILTINS.iter().any(|family| word.starts_with(family)) => {
                format!("{word} is a GPU builtin, which the CPU device cannot run")
            }
            "asm" | "__asm" | "__asm__" if !is_empty_assembly(source, index) => {
                "the CPU device cannot run a GPU's inline assembly".to_owned()
            }
            "__hipcpu_texture" => "the CPU device has no textures or surfaces".to_owned(),
            _ if word.starts_with("__builtin_ia32_") || word.starts_with("__builtin_cpu_") => {
                format!("{word} is a builtin of the host's processor, which no GPU has")
            }
            _ => continue,
        };
        return Err(format!(
            "{}: error: {problem}\nnote: if the source has a portable path beside its path for AMD, \
             the option -U__HIP_PLATFORM_AMD__ may select it",
            source.location(index)
        ));
    }
    Ok(())
}

fn is_empty_assembly(source: &Source<'_>, keyword: usize) -> bool {
    // Adjacent strings are one.
    let first = source.seek(keyword, &["("]) + 1;
    let end = source.seek(first, &[":", "::", ")"]);
    let is_own_label = |word: &str| word.trim_start_matches('"').starts_with(HOST_VARIABLE);
    (first..end).all(|index| source.word(index) == "\"\"" || is_own_label(source.word(index)))
}
