//! Kernels as people write them, which every toolchain must take. The device suite runs them too.
//!
//! Each has the kernel `k(int* out)` for one block of 8 threads. Comments give its macros and results.

#![allow(dead_code, reason = "each suite uses a part")]

use hip_safe::amdgpu_abi::{ElementType, Kernel};
use hip_safe::rtc::Compiler;

macro_rules! kernels {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!($name, ".hip")))),*] };
}

/// Each kernel's name and source.
pub const KERNELS: &[(&str, &str)] = kernels![
    "assert_off" "bare_integer_names" "define_t" "float_limits" "functions" "own_integer_names"
    "some_own_names" "std_templates" "stdint" "traits" "unincluded_names" "inactive_host_code" "own_std"
];

pub fn defines(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = source.lines();
    lines.filter_map(|line| line.strip_prefix("// define: ")?.split_once('='))
}

pub fn compiler(source: &str) -> Compiler {
    let define = |compiler: Compiler, (name, value)| compiler.define(name, value);
    defines(source).fold(Compiler::new(source), define)
}

/// It needs the host's C++ library, which only AMD's compilers find.
pub const WITH_HOST_LIBRARY: &str = include_str!("array_and_cstdlib.hip");
pub const TYPES: &str = include_str!("types.hip");

/// Holds what a compiler recorded of [`TYPES`] against the names of the parameters.
pub fn check_types(kernels: &[Kernel]) {
    assert_eq!(kernels.len(), 5);
    for kernel in kernels {
        for (index, arg) in kernel.args().iter().enumerate() {
            let found = arg
                .element()
                .map_or("None".to_owned(), |element| format!("{element:?}"));
            match kernel.arg_name(index) {
                Some(name) => assert_eq!(
                    found,
                    name.trim_end_matches('_'),
                    "{} {index}",
                    kernel.name()
                ),
                None => assert_eq!(
                    (kernel.name(), arg.element()),
                    ("made_by_macro", Some(ElementType::F32))
                ),
            }
        }
    }
}
