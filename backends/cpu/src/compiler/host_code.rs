//! Keeps host code and device code apart, as AMD's compiler does.
//!
//! A function or variable that lacks `__device__` gets a symbol of its own, which object_file.rs
//! reports if a kernel reaches it.

use std::collections::BTreeSet;

use super::declarations::{self, Declaration, Scope};
use super::symbols::{HOST_FUNCTION, HOST_VARIABLE};
use super::tokens::Source;

/// Built-in functions that sources often define for the host.
const BUILT_IN: [&str; 6] = ["fmaxf", "fminf", "max", "min", "rsqrt", "rsqrtf"];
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
    for variable in others {
        let is_named = variable.name > variable.head.start && source.is_name(variable.head.start);
        if variable.scope == Scope::Global
            && is_named
            && !variable.has(source, &NO_HOST_VARIABLE)
            && source.word(variable.head.end - 1) != ")"
        {
            let location = source.location(variable.name);
            let line = location.rsplit(':').next().unwrap_or_default();
            let symbol = format!("{HOST_VARIABLE}{line}_{}", source.word(variable.name));
            source.insert_before(variable.head.end, &format!("__asm__(\"{symbol}\")"));
        }
    }
    for index in source.indices() {
        if matches!(source.word(index), "__device__" | "__host__") {
            source.replace(index, "");
        }
    }
    Ok(())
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
    let name_of = |function: &&Declaration| source.word(function.name);
    let on_device: BTreeSet<_> = device.iter().map(name_of).chain(BUILT_IN).collect();
    // On AMD a kernel's call prefers the device's overload, so the host's has to get out of its way.
    let is_hidden = |function: &&Declaration| {
        let is_member = function.scope == Scope::Class && !function.has(source, &["__host__"]);
        let is_specialisation = source.word(function.head.start + 2) == ">";
        let is_qualified = matches!(source.before(function.name), "::" | "~");
        let name = name_of(function);
        on_device.contains(name)
            && name != "operator"
            && !(is_member || is_specialisation || is_qualified)
    };
    let (hidden, shown): (Vec<_>, Vec<_>) = host.into_iter().partition(is_hidden);
    let hidden_names: BTreeSet<_> = hidden.iter().map(name_of).collect();
    for function in &hidden {
        source.replace(
            function.name,
            &format!("__host_{}", source.word(function.name)),
        );
    }
    for function in hidden.iter().chain(&shown) {
        // An empty constructor is allowed for a variable on the device.
        let Some(body) = function.body.clone().filter(|body| !body.is_empty()) else {
            continue;
        };
        let error = format!(
            "{}: error: a kernel calls {}, which is a host function; mark it __device__",
            source.location(function.name).replace(['"', '\\'], "?"),
            source.word(function.name)
        );
        let mark = format!(
            "static const char {HOST_FUNCTION}[] = \"{error}\"; __asm__ volatile(\"\" : : \"r\"({HOST_FUNCTION}));"
        );
        source.insert_before(body.start, &mark);
        if (body.clone()).any(|index| hidden_names.contains(source.word(index))) {
            source.insert_before(body.start, "__builtin_trap();");
            body.for_each(|index| source.replace(index, ""));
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
