//! Kernels with one mistake each, and sound ones that look like them.
//!
//! Each file has `k(int* out)` for 8 zeros and, unless it says otherwise, blocks of 8 threads. Its
//! first comment has the results, or words of the error. That must name the lines marked `here`
//! and `and here`.

use hip_safe::{Launch, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::load;

macro_rules! kernels {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("kernels/", $name, ".hip")))),*] };
}

const KERNELS: &[(&str, &str)] = kernels![
    "atomic_before_its_zero" "before_dynamic_shared" "chain_of_flags" "copy_past_the_end"
    "false_assertion" "guess_before_a_swap" "heap" "into_the_next_private_variable"
    "into_the_next_variable" "last_block" "last_block_without_a_fence" "lock" "lost_update"
    "maths_writes_through_a_pointer" "missing_barrier" "neighbouring_bytes"
    "one_byte_past_shared" "race_between_blocks" "read_before_all_atomics"
    "read_before_all_swaps" "read_past_the_end" "same_value" "shuffle_is_no_barrier"
    "skipped_barrier" "sound_atomics" "struct_from_a_call" "struct_into_a_call"
    "two_barriers_of_a_group" "unwritten_shared" "wavefront_barrier"
    "wavefront_barrier_of_others" "write_after_read" "guess_among_other_atomics"
    "last_block_resets_the_count" "mask_of_missing_lanes" "read_before_all_float_atomics"
    "read_before_all_maxima" "same_value_then_another" "all_read_their_maximum"
    "division_by_zero" "trap" "vector_divided_by_zero" "past_a_local_array" "race_in_a_helper"
    "rows_through_the_first" "matrix_product" "misaligned_vector" "wide_vector_past_the_end"
    "wide_vector_without_a_barrier"
];

pub fn tests() -> Vec<Test> {
    let test = |&(name, source)| Test::new(name, move |stream| check(stream, source));
    KERNELS.iter().map(test).collect()
}

fn check(stream: &Stream, source: &str) -> TestResult {
    let comment = |start| source.lines().find_map(|line| line.strip_prefix(start));
    let blocks: u32 = comment("// blocks: ").map_or(1, |count| count.parse().unwrap());
    let threads: u32 = comment("// threads: ").map_or(8, |count| count.parse().unwrap());
    let own = stream.device().stream()?;
    let kernel = load(&own, source)?.kernel::<(Out<i32>,)>("k")?;
    let mut out = own.upload(&[0; 8])?;
    // SAFETY: the checks stop a kernel before an access that it may not make.
    unsafe {
        kernel.launch(
            &own,
            Launch::new(blocks, threads).shared_bytes(64),
            (&mut out,),
        )
    }?;
    let Some(words) = comment("// fault: ") else {
        assert_eq!(
            Some(&*format!("{:?}", out.to_vec()?)),
            comment("// expect: ")
        );
        return Ok(());
    };
    let error = out.to_vec().unwrap_err();
    let marked = (1..)
        .zip(source.lines())
        .filter(|(_, line)| line.ends_with(" here"));
    let places = marked.map(|(number, _)| format!(" test.hip:{number}"));
    for expected in places.chain([words.into(), "kernel k, in block (".into()]) {
        assert!(
            error.to_string().contains(&expected),
            "{expected:?} is not in: {error}"
        );
    }
    assert!(error.is_device_fault());
    Ok(())
}
