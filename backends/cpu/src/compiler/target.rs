//! Reads a source as AMD's compiler would for the device's target, and notes if that matters.

use hip_backend_common::rtc::Program;

use super::builtins::{self, PREFIX};
use super::headers::PRELUDE_END;
use super::mentions::Mentions;
use super::options::Options;
use super::tokens::Source;
use crate::settings;
use crate::target::{CDNA, CDNA3, CDNA4, Target};

/// In the name of a symbol of code that depends on its target. The target and `_` follow.
pub(super) const MARK: &str = "__hipcpu_target_";

/// Starts the macro that answers `__has_builtin`. Users see it only where that macro is missing.
const UNANSWERED: &str = "the_CPU_device_does_not_know";

const ON_EVERY_TARGET: [&str; 9] = [
    "__AMD__",
    "__AMDGCN__",
    "__AMDGPU__",
    "__HAS_FMAF__",
    "__HAS_FP64__",
    "__HAS_LDEXPF__",
    "FP_FAST_FMA",
    "FP_FAST_FMAF",
    // This one is ours, for a source whose AMD path has inline assembly.
    "__HIP_CPU_DEVICE__",
];

/// How the names of the macros that differ between targets start.
const OF_ONE_TARGET: [&str; 7] = [
    "__gfx",
    "__GFX",
    "__amdgcn_",
    "__AMDGCN_CUMODE",
    "__HIP_NO_IMAGE_SUPPORT",
    "HIP_FP8_TYPE_",
    "HIP_FP8_CVT_",
];

/// The options that define what hiprtc 7.2 defines for the target.
pub(super) fn macros() -> Vec<String> {
    let target = settings::target();
    let mut macros = Vec::from(ON_EVERY_TARGET.map(String::from));
    macros.extend([
        format!("__{target}__"),
        format!("__GFX{}__", target.generation()),
        format!("__amdgcn_processor__=\"{target}\""),
        format!("__amdgcn_target_id__=\"{target}\""),
        format!("__AMDGCN_CUMODE__={}", u8::from(target.is_in(CDNA))),
        format!("__HIPCPU_TARGET_MARK={MARK}{target}_"),
    ]);
    if target.is_in(CDNA3 | CDNA4) {
        macros.extend(["__HIP_NO_IMAGE_SUPPORT", "__HIP_NO_IMAGE_SUPPORT__"].map(String::from));
    }
    macros.iter().map(|name| format!("-D{name}")).collect()
}

/// Preprocesses a program, and refuses the builtins that the target lacks.
///
/// `preprocess` takes text for the end of the prelude, and whether to warn. The result is its last
/// output, and the text with which the prelude must end from then on.
pub(super) fn survey(
    program: &Program,
    options: &Options,
    mut preprocess: impl FnMut(String, bool) -> Result<Vec<u8>, String>,
) -> Result<(Vec<u8>, String), String> {
    let target = settings::target();
    let mut mentions = Mentions::default();
    mentions.read(&program.source);
    mentions.read(options.macros.as_bytes());
    mentions.read(program.name_expressions.join("\n").as_bytes());
    let mut text = has_builtin(&mentions, target, false);
    let mut preprocessed = preprocess(text.clone(), true)?;
    // An included file may ask about more builtins, and the answers may include more files.
    loop {
        mentions.read_includes(&preprocessed);
        let answers = has_builtin(&mentions, target, false);
        if answers == text {
            break;
        }
        text = answers;
        preprocessed = preprocess(text.clone(), false)?;
    }

    let mut text = has_builtin(&mentions, target, true);
    let is_telling = |name: &String| {
        OF_ONE_TARGET.iter().any(|start| name.starts_with(start))
            || !text.is_empty() && builtins::restriction(name).is_some()
    };
    if uses_restricted_builtins(&preprocessed, target)? || mentions.names.iter().any(is_telling) {
        text.push_str("template void __hipcpu::depend_on_target<void>();\n");
    }
    Ok((preprocessed, text))
}

/// Whether the source uses a builtin that only some targets have. `target` must be one of them.
fn uses_restricted_builtins(preprocessed: &[u8], target: Target) -> Result<bool, String> {
    let source = Source::after(PRELUDE_END, preprocessed);
    let mut uses_any = false;
    for index in source.indices() {
        let word = source.word(index);
        match builtins::restriction(word) {
            Some(families) if !target.is_in(families) => {
                return Err(format!(
                    "{}: error: the CPU device stands for {target}, which lacks {word}\n\
                     note: set HIP_CPU_TARGET to a target that has it: {}",
                    source.location(index),
                    Target::list(families)
                ));
            }
            restriction => uses_any |= restriction.is_some(),
        }
    }
    Ok(uses_any)
}

/// Replaces the host's `__has_builtin`, if the source might ask it about one of AMD's builtins.
///
/// The original is then out of reach, so its answers are noted first. A name with no answer counts
/// as 0 while files are still being found. In the end it calls a missing macro, which is an error.
fn has_builtin(mentions: &Mentions, target: Target, is_final: bool) -> String {
    let call = if is_final { "()" } else { "" };
    let Mentions { names, queried, .. } = mentions;
    if !names.contains("__has_builtin") || !names.iter().any(|name| name.starts_with(PREFIX)) {
        return String::new();
    }
    let answer = |name: &String| {
        let define =
            |value: bool| format!("#define {UNANSWERED}{name}{call} {}\n", u8::from(value));
        if name.starts_with(PREFIX) {
            return builtins::declared_on(name).map(|families| define(target.is_in(families)));
        }
        let (yes, no) = (define(true), define(false));
        Some(format!(
            "#if defined({name})\n{yes}#elif __has_builtin({name})\n{yes}#else\n{no}#endif\n"
        ))
    };
    let asked = |name: &&String| name.starts_with("__builtin_") || queried.contains(*name);
    let answers: String = names.iter().filter(asked).filter_map(answer).collect();
    format!("{answers}#undef __has_builtin\n#define __has_builtin(name) {UNANSWERED}##name{call}\n")
}
