//! The unit test in which the C++ compiler confirms a library's layouts and values.

use super::Declaration;
use super::source::Headers;
use crate::bindings::api::Api;
use crate::bindings::inventory;

/// The items of a module that sees the bindings.
pub fn source(
    declaration: &Declaration<'_>,
    api: &Api,
    owned: &dyn Fn(&str) -> bool,
    headers: Option<&Headers>,
) -> String {
    let (ignore, flags) = match headers {
        Some(headers) => ("", &headers.flags[..]),
        None => (
            r#"#[ignore = "the bindings come from a snapshot"]"#,
            &[][..],
        ),
    };
    format!(
        r#"use std::mem::offset_of;
{confirm}
#[test]
{ignore}
fn cpp_confirms_the_abi() {{
    let mut compiler = std::process::Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    let flags: &[&str] = &{flags:?};
    compiler.arg("-D__HIP_PLATFORM_AMD__").args(flags);
    let program = concat!(env!("OUT_DIR"), "/abi");
    confirm(compiler, program.as_ref(), &{names:?}, &{facts});
}}
"#,
        confirm = inventory::CONFIRM,
        names = declaration.headers,
        facts = inventory::facts(api, owned),
    )
}
