//! Kernels with wavefront functions, where following their lanes is hard or cannot be done.

use std::fmt::Write;

use hip_sys::hipError_t;

use crate::support::{Bench, bitcode, code, compile, link, ok};

const START: &str =
    "extern \"C\" __global__ void k(unsigned* out, long n) { const unsigned t = threadIdx.x;";

fn results(code: &[u8]) -> Vec<u32> {
    let bench = Bench::new(code, 32);
    ok(bench.run("k", 8, 0));
    bench.words()
}

#[test]
fn what_has_no_order_is_refused() {
    let side_entry = "if (t & 1) goto in;\n while (n--) { out[t] = 1; in: out[t] = VALUE; }";
    let computed = "void* to[] = {&&a, &&b};\n goto *to[t & 1]; a: out[t] = VALUE; b:;";
    for (body, cause) in [
        (side_entry, "a second way in"),
        (computed, "a computed goto"),
    ] {
        let source = format!("{START} {body} }}");
        let (refused, log) = compile(&source, &["-DVALUE=__ballot(1)"]);
        assert!(
            refused.is_err() && log.contains("test.hip:2: error") && log.contains(cause),
            "{log}"
        );
        assert!(compile(&source, &["-DVALUE=0"]).0.is_ok());
    }
}

#[test]
fn a_long_chain_of_branches_is_followed() {
    let mut source = START.to_owned();
    for arm in (0..2000).rev() {
        write!(source, "if (t / 3 == {arm}) out[t] = __ballot(1);\nelse ").unwrap();
    }
    assert_eq!(
        results(&code(&(source + "{} }"))),
        [7, 7, 7, 56, 56, 56, 192, 192]
    );
}

#[test]
fn calls_through_pointers_and_recursion_are_followed() {
    let source = format!(
        "__device__ unsigned all(unsigned) {{ return __ballot(1); }}
         __device__ unsigned deep(unsigned t) {{ return t > 0 ? deep(t / 8) : __ballot(1); }}
         __device__ unsigned (*table[])(unsigned) = {{all, deep}};
         {START} out[t] = table[t & 1](t); out[t] += __ballot(1) << 8; }}"
    );
    let lanes = [0x55, 0xaa, 0x55, 0xaa, 0x55, 0xaa, 0x55, 0xaa];
    assert_eq!(results(&code(&source)), lanes.map(|it| 0xff00 + it));
}

#[test]
fn kernels_with_and_without_them_share_their_variables() {
    for linkage in ["", "static"] {
        let source = format!(
            "{linkage} __device__ unsigned kept;
             extern \"C\" __global__ void keep(unsigned*, long n) {{ kept = n; }}
             {START} out[t] = kept + __ballot(t < 2); }}"
        );
        let bench = Bench::new(&code(&source), 32);
        ok(bench.run("keep", 1, 40));
        ok(bench.run("k", 8, 0));
        assert_eq!(bench.words(), [43; 8], "{linkage}");
    }
}

#[test]
fn one_wavefront_can_wait_for_another() {
    let source = format!(
        "{START} __shared__ volatile unsigned flag; if (t == 0) flag = 0; __syncthreads();
         if (t == 100) flag = 9;
         if (t < 8) {{ while (!flag) {{}} out[t] = flag; }} }}"
    );
    let bench = Bench::new(&code(&source), 32);
    assert_eq!(bench.run("k", 128, 0), hipError_t::hipSuccess);
    assert_eq!(bench.words(), [9; 8]);
}

#[test]
fn lanes_are_followed_into_another_unit() {
    let helper = bitcode("__device__ unsigned company() { return __ballot(1); }");
    let kernel = bitcode(&format!(
        "__device__ unsigned company(); {START} if (t < 2) out[t] = company(); else out[t] = company(); }}"
    ));
    assert_eq!(
        results(&link(&[&kernel, &helper]).unwrap()),
        [3, 3, 252, 252, 252, 252, 252, 252]
    );
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it was saved on x86-64")]
fn code_and_bitcode_of_format_1_keep_their_regions() {
    let expected = [88, 848, 88, 848, 88, 848, 88, 848];
    crate::support::install();
    assert_eq!(results(include_bytes!("saved/regions.code")), expected);
    let old: &[u8] = include_bytes!("saved/regions.bitcode");
    assert_eq!(results(&link(&[old]).unwrap()), expected);
    let plain = bitcode("__global__ void other() { __syncthreads(); }");
    assert_eq!(results(&link(&[&plain, old]).unwrap()), expected);
    assert!(
        link(&[
            old,
            &bitcode("__global__ void other(int* p) { *p = __any(1); }")
        ])
        .is_err()
    );
}

#[test]
fn a_constructor_that_does_something_is_still_refused() {
    for deed in [
        "value = clock();",
        "value = 1;",
        "printf(\"early\");",
        "atomicAdd(&value, 1);",
    ] {
        let source = format!(
            "struct Early {{ int value; Early() {{ {deed} }} }} early; {START} out[t] = __any(1); }}"
        );
        let (refused, log) = compile(&source, &[]);
        assert!(
            refused.is_err() && log.contains("would run without a launch"),
            "{deed}: {log}"
        );
    }
}

#[test]
fn scopes_that_share_a_stack_on_a_gpu_fit_here() {
    let scope = "{ volatile char bytes[8192]; bytes[t] = 1; sum += bytes[t]; }".repeat(40);
    let source = format!("{START} unsigned sum = 0; {scope} out[t] = __shfl(sum, 0); }}");
    assert_eq!(results(&code(&source)), [40; 8]);
}

#[test]
fn link_time_optimisation_loses_no_kernel() {
    let (code, log) = compile(
        &format!("__global__ void plain() {{}} {START} out[t] = __ballot(1); }}"),
        &["-flto"],
    );
    assert_eq!(results(&code.expect(&log)), [255; 8]);
}

#[test]
fn a_way_out_of_a_loop_runs_once_after_it() {
    let take = "if (t / 3 == __shfl(t / 3, __ffsll(__ballot(1)) - 1))";
    let vote = "out[t] = __ballot(1);";
    for body in [
        format!("while (true) {{ {take} {{ {vote} break; }} }}"),
        format!("for (;;) {{ {take} {{ for (int i = 0; i < 2; ++i) {vote} return; }} }}"),
        format!("for (int i = 0; i < 8; ++i) {take} {{ {vote} break; }}"),
        format!("do {{ while (true) {{ {take} {{ {vote} goto done; }} }} }} while (n); done:;"),
        format!("while (true) {{ if (n) {{ n = 0; }} else {{ {take} {{ {vote} break; }} }} }}"),
    ] {
        let source = format!(
            "__device__ void vote(unsigned* out, long n, unsigned t) {{ {body} }}
                              {START} vote(out, n, t); out[t] += __ballot(1) << 8; }}"
        );
        let (code, log) = compile(&source, &[]);
        assert_eq!(results(&code.expect(&log)), [0xffff; 8], "{body}");
        assert_eq!(log, "");
    }
}
