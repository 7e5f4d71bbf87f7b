//! Kernels for which a host's compiler, or one thread after another, would not give AMD's results.
//!
//! Each file has the kernel `k(int* out)`, and its results in a comment. It runs as one block of 8
//! threads, unless its comments say otherwise.

use std::env;

use hip_safe::rtc::Compiler;
use hip_safe::{Device, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::expressions::since_hip_7;
use crate::support::run;
use crate::targets::{lacks_clang, unless_on};

type Files = &'static [(&'static str, &'static str)];

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("as_on_amd/", $name, ".hip")))),*] };
}

/// C++ leaves these open, and g++ refuses them or differs.
const UNDEFINED: Files = files![
    "argument_order" "attribute_ext_vector" "attribute_vector_size" "builtin_clz_zero" "cast_compound"
    "cast_double_int" "cast_double_unsigned" "cast_half_int" "cast_int8_zero_scale" "cast_intrinsics"
    "cast_long_long" "cast_short_audio" "cast_size_t_negative" "cast_uchar_pixel" "cast_unsigned"
    "quantise_saturates" "shift_in_loop" "shift_mask_32" "shift_negative_count" "cast_int8_in_a_helper"
    "builtin_ctz_of_widened_zero" "any_value_that_is_unused"
];
const OVERFLOWS: Files = files!["overflow_hash" "overflow_lcg_abs"];
/// Their results are those of an optimiser.
const OPTIMISED: Files = files![
    "overflow_midpoint" "overflow_of_global_index" "overflow_of_thread_index" "undefined_but_unused"
];
const DIALECT: Files = files![
    "attribute_constant_device" "float4_of_one" "host_device_overloads" "const_helper_with_a_shuffle"
    "long_double_sum" "half_to_short" "negative_shuffle_distance" "maths_edges_int" "shared_attribute"
    "host_names_beside_device_names" "macros_of_the_compiler" "host_code_that_never_runs"
];
const ATOMICS: Files = files![
    "atomic_append_order" "atomic_work_queue" "flag_atomic_load_sleep" "flag_gnu_atomic" "look_back"
    "spin_between_wavefronts"
];
const VOLATILE: Files = files!["flag_volatile_global" "lockstep_global_volatile"];

pub fn tests() -> Vec<Test> {
    let test = |name: &str, files| {
        Test::new(name, move |stream| check(stream, files))
            .ignore_if(|device| unless_on(device, &["gfx"]))
    };
    let unchecked = |name, files| {
        let is_checked = |_: Device| env::var("HIP_CPU_CHECK").is_ok_and(|value| value == "1");
        test(name, files).ignore_if(move |device| {
            is_checked(device).then(|| "the checks refuse it, or do not optimise it".to_owned())
        })
    };
    since_hip_7(vec![
        test("undefined_results", UNDEFINED).ignore_if(|_| lacks_clang()),
        test("signed_hashes_wrap", OVERFLOWS),
        unchecked("the_optimiser_knows_what_amds_does", OPTIMISED).ignore_if(|_| lacks_clang()),
        test("words_of_hip", DIALECT),
        test("atomics_take_turns", ATOMICS),
        test("volatile_accesses_take_turns", VOLATILE),
        unchecked(
            "a_counter_joins_all_blocks",
            files!["grid_barrier_by_counter"],
        ),
        unchecked(
            "a_volatile_joins_all_blocks",
            files!["grid_barrier_volatile"],
        ),
        unchecked("a_fence_joins_a_wavefront", files!["lockstep_fence_only"]),
        unchecked(
            "a_vector_loads_from_any_address",
            files!["unaligned_float4"],
        )
        .ignore_if(|_| lacks_clang()),
    ])
}

/// The files are compiled as one source, which saves time.
fn check(stream: &Stream, files: Files) -> TestResult {
    let nest = |(name, text): &(&str, &str)| {
        format!(
            "namespace in_{name} {{\n#define k {name}\n#line 1 \"{name}.hip\"\n{text}#undef k\n}}\n"
        )
    };
    let source: String = files.iter().map(nest).collect();
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    for (name, text) in files {
        let setting = |key: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(&format!("// {key}: ")))
        };
        let count = |key, usual| setting(key).map_or(Ok(usual), str::parse::<u32>);
        let launch = Launch::new(count("blocks", 1)?, count("threads", 8)?);
        let found = run(&module, stream, name, launch, &[0; 8])?;
        assert_eq!(Some(&*format!("{found:?}")), setting("expect"), "{name}");
    }
    Ok(())
}
