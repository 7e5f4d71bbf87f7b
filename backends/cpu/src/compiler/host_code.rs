//! Keeps host code and device code apart, as AMD's compiler does.
//!
//! A function that lacks `__device__` loses its body, which could never run. It gets a symbol of its
//! own, as does such a variable, and object_file.rs reports that if a kernel reaches it.

use std::collections::{BTreeSet, HashMap};

use hip_compile::types::element_of;

use super::declarations::{self, Declaration};
use super::symbols::{HOST_FUNCTION, HOST_VARIABLE};
use super::tokens::Source;

/// Built-in functions that sources often define again for the host, to the same effect.
const BUILT_IN: [&str; 2] = ["max", "min"];
/// A table of virtual functions reaches them all, called or not.
const MAY_RUN_ON_DEVICE: [&str; 7] = [
    "__device__",
    "__global__",
    "constexpr",
    "consteval",
    "virtual",
    "override",
    "final",
];
const NO_HOST_VARIABLE: [&str; 14] = [
    "::",
    "__device__",
    "__shared__",
    "class",
    "const",
    "constexpr",
    "enum",
    "extern",
    "namespace",
    "struct",
    "template",
    "typedef",
    "union",
    "using",
];

/// With `is_all_on_device`, a pragma may have marked any function.
pub(super) fn rewrite(source: &mut Source<'_>, is_all_on_device: bool) -> Result<(), String> {
    let mut all = declarations::all(source);
    all.retain(|declaration| !is_all_on_device && !source.is_builtin(declaration.name));
    let (functions, others): (Vec<_>, Vec<_>) = all.iter().partition(|found| found.is_function);
    let (device, host): (Vec<_>, Vec<_>) =
        (functions.into_iter()).partition(|function| function.has(source, &MAY_RUN_ON_DEVICE));
    check_device_functions(source, &device)?;
    mark_host_functions(source, &device, host);
    // A symbol cannot be renamed once it has been used.
    let first_uses = HashMap::<_, _>::from_iter(
        source
            .indices()
            .rev()
            .map(|index| (source.word(index), index)),
    );
    for variable in others {
        let is_named = variable.name > variable.head.start && source.is_name(variable.head.start);
        if variable.scope.is_none()
            && first_uses.get(source.word(variable.name)) == Some(&variable.name)
            && is_named
            && !variable.has(source, &NO_HOST_VARIABLE)
            && source.word(variable.head.end - 1) != ")"
        {
            let location = source.location(variable.name);
            let line = location.rsplit(':').next().unwrap_or_default();
            let symbol = format!("{HOST_VARIABLE}{line}_{}", source.word(variable.name));
            source.insert_before(variable.head.end, &format!("__asm__(\"{symbol}\")"));
            drop_initialiser(source, variable);
        }
    }
    for index in source.indices() {
        if matches!(source.word(index), "__device__" | "__host__") {
            source.replace(index, "");
        }
    }
    Ok(())
}

/// A host function that initialises a number would run when the code is loaded.
fn drop_initialiser(source: &mut Source<'_>, variable: &Declaration) {
    let is_type =
        |index| source.word(index) == "static" || element_of(source.word(index)).is_some();
    let initialiser = variable.head.end..source.seek(variable.head.end, &[",", ";"]);
    if (variable.head.start..variable.name).all(is_type)
        && variable.name + 1 == initialiser.start
        && source.word(initialiser.end) == ";"
    {
        initialiser.for_each(|index| source.replace(index, ""));
    }
}

fn check_device_functions(source: &Source<'_>, functions: &[&Declaration]) -> Result<(), String> {
    let names = |are_kernels: bool| -> BTreeSet<_> {
        let chosen = functions
            .iter()
            .filter(|found| found.has(source, &["__global__"]) == are_kernels);
        chosen.map(|function| source.word(function.name)).collect()
    };
    let kernels = &names(true) - &names(false);
    for function in functions {
        let body = function.body.clone().unwrap_or_default();
        let is_call = |index| {
            matches!(source.before(index), ";" | "{" | "}") && source.word(index + 1) == "("
        };
        // Any other use of the name may be that of a parameter or a lambda.
        let is_hidden = |name| {
            (function.name + 1..body.end).any(|index| source.word(index) == name && !is_call(index))
        };
        for index in body.clone() {
            let problem = match source.word(index) {
                "thread_local" | "__thread" => "device code has no thread_local variables",
                "__shared__" if has_initialiser(source, index) => {
                    "a __shared__ variable cannot have an initialiser; let one thread set it, before a barrier"
                }
                name if is_call(index) && kernels.contains(name) && !is_hidden(name) => {
                    "device code cannot call a kernel; move its body to a __device__ function"
                }
                _ => continue,
            };
            return Err(format!("{}: error: {problem}", source.location(index)));
        }
    }
    Ok(())
}

fn has_initialiser(source: &Source<'_>, keyword: usize) -> bool {
    let end = source.seek(keyword, &["=", ";"]);
    let follows_declarator = source.is_name(end - 1) || source.before(end) == "]";
    source.word(end) == "=" && follows_declarator && source.word(end + 1) != "="
}

fn mark_host_functions(source: &mut Source<'_>, device: &[&Declaration], host: Vec<&Declaration>) {
    let names: BTreeSet<_> = device
        .iter()
        .map(|function| source.word(function.name))
        .collect();
    let signatures: BTreeSet<_> = device
        .iter()
        .map(|function| function.signature(source))
        .collect();
    for function in host {
        let name = source.word(function.name);
        // To the host's compiler, the two would be one function that is defined twice.
        let signature = function.signature(source);
        let takes_numbers = function.has(source, &["template"])
            || (signature.1.iter().skip(1)).all(|word| {
                matches!(*word, "(" | "," | ")" | "const" | "&") || element_of(word).is_some()
            });
        if signatures.contains(&signature)
            || BUILT_IN.contains(&name) && takes_numbers && function.scope.is_none()
        {
            let is_label = |&index: &usize| source.word(index + 1) == ":" && index < function.name;
            let start = function
                .head
                .clone()
                .rfind(is_label)
                .map_or(function.head.start, |label| label + 2);
            let end = function
                .body
                .as_ref()
                .map_or(function.head.end, |body| body.end + 1);
            if function.body.is_some() || source.word(end) == ";" {
                (start..end).for_each(|index| source.replace(index, ""));
            }
            continue;
        }
        // An empty constructor is allowed for a variable on the device.
        let Some(body) = function.body.clone().filter(|body| !body.is_empty()) else {
            continue;
        };
        let remedy = match names.contains(name) {
            true => ", or give the call the exact types of the overload that has that mark",
            false => "",
        };
        let error = format!(
            "{}: error: a kernel calls {name}, which is a host function; mark it __device__{remedy}",
            source.location(function.name).replace(['"', '\\'], "?"),
        );
        let mark = format!(
            "static const char {HOST_FUNCTION}[] = \"{error}\"; __asm__ volatile(\"\" : : \"r\"({HOST_FUNCTION}));"
        );
        source.insert_before(body.start, &mark);
        // A deduced return type needs the body.
        let is_arrow = |index| {
            source.word(index) == "->" || source.word(index) == "-" && source.word(index + 1) == ">"
        };
        let arrow = (function.name..body.start)
            .find(|&index| is_arrow(index) && source.before(index) != "operator");
        let return_type = arrow.map_or(function.head.start..function.name, |arrow| {
            arrow..body.start
        });
        if !return_type
            .into_iter()
            .any(|index| source.word(index) == "auto")
        {
            source.insert_before(body.start, "__builtin_trap();");
            source.erase_inside(body.start - 1);
        }
    }
}

/// The error for a kernel that reaches `symbol`, whose bytes are `contents`, if it is the host's.
pub(super) fn error_for(symbol: &str, contents: impl FnOnce() -> Option<String>) -> Option<String> {
    if symbol.contains(HOST_FUNCTION) {
        return contents();
    }
    let (line, name) = symbol.strip_prefix(HOST_VARIABLE)?.split_once('_')?;
    let name = name.split('.').next()?;
    Some(format!(
        "error: a kernel uses {name} of line {line}, which is a host variable; mark it __device__ or __constant__"
    ))
}
