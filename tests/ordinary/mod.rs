//! Kernels as people write them, which every toolchain must take. The device suite runs them too.
//!
//! Each has the kernel `k(int* out)` for one block of 8 threads. Comments give its macros and results.

use hip_safe::rtc::Compiler;

macro_rules! kernels {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!($name, ".hip")))),*] };
}

/// Each kernel's name and source.
pub const KERNELS: &[(&str, &str)] = kernels![
    "assert_off" "bare_integer_names" "define_t" "float_limits" "functions" "own_integer_names"
    "some_own_names" "std_templates" "stdint" "traits" "unincluded_names"
];

pub fn defines(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = source.lines();
    lines.filter_map(|line| line.strip_prefix("// define: ")?.split_once('='))
}

pub fn compiler(source: &str) -> Compiler {
    let define = |compiler: Compiler, (name, value)| compiler.define(name, value);
    defines(source).fold(Compiler::new(source), define)
}
