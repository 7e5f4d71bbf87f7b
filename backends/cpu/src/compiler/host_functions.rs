//! Keeps kernels from calling a function that lacks `__device__`, as AMD's compiler does.
//!
//! Each such function gets a constant with the error, which object_file.rs reports if a kernel reaches it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::symbols::HOST_ONLY;
use super::tokens::Source;

/// Built-in functions that sources often define for the host.
const BUILT_IN: [&str; 6] = ["fmaxf", "fminf", "max", "min", "rsqrt", "rsqrtf"];
/// Brackets after these do not hold parameters.
const NOT_FUNCTIONS: [&str; 8] = [
    "__attribute__",
    "__launch_bounds__",
    "__typeof__",
    "alignas",
    "decltype",
    "noexcept",
    "sizeof",
    "static_assert",
];

/// A declaration in a namespace or a class.
struct Function {
    name: usize,
    body: Option<Range<usize>>,
    is_on_device: bool,
    /// Whether it can be given another name, which a member or an operator mostly cannot.
    is_free: bool,
}

pub(super) fn rewrite(source: &mut Source<'_>, is_all_on_device: bool) {
    let functions = if is_all_on_device {
        Vec::new()
    } else {
        functions(source)
    };
    let (device, host): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function.is_on_device);
    let name_of = |function: &&Function| source.word(function.name);
    let on_device: BTreeSet<_> = device.iter().map(name_of).chain(BUILT_IN).collect();
    // On AMD a kernel's call prefers the device's overload, so the host's has to get out of its way.
    let is_hidden =
        |function: &&Function| function.is_free && on_device.contains(name_of(function));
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
            source.location(function.name),
            source.word(function.name)
        );
        let error = error.replace(['"', '\\'], "?");
        let mark = format!(
            "static const char {HOST_ONLY}[] = \"{error}\"; __asm__ volatile(\"\" : : \"r\"({HOST_ONLY}));"
        );
        source.insert_before(body.start, &mark);
        if body
            .clone()
            .any(|index| hidden_names.contains(source.word(index)))
        {
            source.insert_before(body.start, "__builtin_trap();");
            body.for_each(|index| source.replace(index, ""));
        }
    }
    for index in source.indices() {
        if matches!(source.word(index), "__device__" | "__host__") {
            source.replace(index, "");
        }
    }
}

fn functions(source: &Source<'_>) -> Vec<Function> {
    // For each open brace, whether it is that of a class.
    let (mut found, mut scopes, mut start) = (Vec::new(), Vec::new(), 0);
    while start < source.indices().end {
        let (name, end) = head(source, start);
        let words = || (start..name.unwrap_or(end)).map(|index| source.word(index));
        let has = |wanted: &[&str]| words().any(|word| wanted.contains(&word));
        let has_body = source.word(end) == "{";
        let next = match name {
            Some(name) => {
                let is_member = scopes.last() == Some(&true) && !has(&["__host__"]);
                let is_qualified = matches!(source.before(name), "::" | "~");
                let is_specialisation = source.word(start + 2) == ">";
                let is_marked = |index| {
                    matches!(
                        source.word(index),
                        // A table of virtual functions reaches them all, called or not.
                        "__device__"
                            | "__global__"
                            | "constexpr"
                            | "consteval"
                            | "virtual"
                            | "override"
                            | "final"
                    )
                };
                found.push(Function {
                    name,
                    body: has_body.then(|| end + 1..source.partner(end)),
                    is_on_device: (start..end).any(is_marked) || source.is_builtin(name),
                    is_free: !is_member
                        && !is_qualified
                        && !is_specialisation
                        && source.word(name) != "operator",
                });
                source.skip(end)
            }
            None if has_body
                && !has(&["enum"])
                && has(&["struct", "class", "union", "namespace", "extern"]) =>
            {
                scopes.push(has(&["struct", "class", "union"]));
                end + 1
            }
            None if source.word(end) == "=" => source.seek(end, &[";"]),
            None => {
                (source.word(end) == "}").then(|| scopes.pop());
                source.skip(end)
            }
        };
        start = next;
    }
    found
}

/// The name of the function that is declared from `index` on, if any, and the token that ends the
/// head of that declaration.
fn head(source: &Source<'_>, mut index: usize) -> (Option<usize>, usize) {
    let (mut name, mut last_name, mut angles, mut initialises) = (None, index, 0, false);
    loop {
        match source.word(index) {
            "" | ";" | "}" => return (name, index),
            // A constructor may initialise a member with braces.
            "{" if initialises && !matches!(source.before(index), ")" | "}" | ".") => {}
            "{" => return (name, index),
            ":" => initialises = name.is_some(),
            _ if name.is_some() => {}
            "operator" => name = Some(index),
            "<" => angles += 1,
            ">" => angles -= 1,
            "=" if angles == 0 => return (None, index),
            "(" if angles == 0 && !NOT_FUNCTIONS.contains(&source.before(index)) => {
                name = Some(last_name)
            }
            _ if angles == 0 && source.is_name(index) => last_name = index,
            _ => {}
        }
        index = source.skip(index);
    }
}
