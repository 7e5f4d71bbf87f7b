//! The GPU that the device stands for: what it refuses, and what saved code may depend on.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::{env, fs, path::PathBuf, process};

use hip_sys::*;

use crate::child::{in_child, with};
use crate::support::{Bench, code, compile, ok};

fn on(target: &str) -> [(&str, &str); 2] {
    [("HIP_CPU_TARGET", target), ("HIP_CPU_WAVEFRONT", "")]
}

/// A kernel whose body starts on line 3.
fn kernel(body: &str) -> String {
    format!(
        "typedef _Float16 Halves __attribute__((vector_size(32))); \
         typedef float Floats __attribute__((vector_size(32))); \
         typedef float Sums __attribute__((vector_size(16)));\n\
         extern \"C\" __global__ void k(int* out, long) {{\n{body}\n}}"
    )
}

#[track_caller]
fn assert_refused(source: &str, options: &[&str], expected: &[&str]) {
    let (code, log) = compile(source, options);
    assert!(
        code.is_err() && expected.iter().all(|part| log.contains(part)),
        "{source}\n{log}"
    );
}

#[test]
fn a_bad_or_contradicted_target_is_named() {
    for (target, expected) in [
        (
            "gfx9999",
            "HIP_CPU_TARGET is \"gfx9999\"; it must be one of gfx90a, gfx942",
        ),
        (
            "gfx1100",
            "HIP_CPU_WAVEFRONT is 64, but HIP_CPU_TARGET is gfx1100",
        ),
    ] {
        with(
            &[("HIP_CPU_TARGET", target), ("HIP_CPU_WAVEFRONT", "64")],
            || {
                let reason =
                    unsafe { CStr::from_ptr(hipGetErrorString(hipGetDeviceCount(&mut 0))) };
                assert!(reason.to_string_lossy().contains(expected), "{reason:?}");
            },
        );
    }
}

#[test]
fn what_the_target_lacks_is_refused_with_the_remedy() {
    with(&on("gfx1100"), || {
        let lacks = "test.hip:3: error: the CPU device stands for gfx1100, which lacks";
        for (body, expected) in [
            (
                "__builtin_amdgcn_sdot4(1, 2, 3, false);",
                &[lacks, "HIP_CPU_TARGET", "gfx1030"][..],
            ),
            (
                "__builtin_amdgcn_mfma_f32_4x4x1f32();",
                &[lacks, "gfx90a, gfx942, gfx950"],
            ),
            (
                "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12();",
                &[lacks, "gfx1200"],
            ),
            (
                "__builtin_amdgcn_mov_dpp(1, 0x142, 15, 15, true);",
                &["gfx1100 lacks this DPP"],
            ),
            (
                "#if __has_builtin(__builtin_amdgcn_s_memtime)\n#endif",
                &["test.hip:3:"],
            ),
            ("#include <rocwmma/rocwmma.hpp>", &["does not have rocWMMA"]),
        ] {
            assert_refused(&kernel(body), &[], expected);
        }
    });
}

#[test]
fn an_included_file_may_ask_for_a_builtin() {
    with(&on("gfx1100"), || {
        let folder = tempfile::Builder::new().prefix("a \"é").tempdir().unwrap();
        let header = "#if __has_builtin(__builtin_amdgcn_sudot4) && __has_builtin(__builtin_expect)\n\
                      #define VALUE __builtin_amdgcn_sudot4(true, -1, false, 7, 9, false)\n#endif\n";
        fs::write(folder.path().join("dot.h"), header).unwrap();
        let option = format!("-I{}", folder.path().display());
        for start in [
            "",
            "#if __has_builtin(__builtin_amdgcn_sdot4)\n#error\n#endif\n",
        ] {
            let source = kernel(&format!("{start}#include <dot.h>\n*out = VALUE;"));
            let (code, log) = compile(&source, &[&option]);
            let bench = Bench::new(&code.expect(&log), 4);
            ok(bench.run("k", 1, 0));
            assert_eq!((bench.words(), &*log), (vec![2], ""));
        }
    });
}

#[test]
fn saved_code_is_refused_only_if_it_depends_on_another_target() {
    // Each body, and whether it depends on the target.
    let bodies = [
        (
            "// __gfx942__\n#if __AMDGCN__\n*out = __builtin_amdgcn_mov_dpp(warpSize, 0, 15, 15, true);\n#endif",
            false,
        ),
        ("#ifdef __gfx1100__\n*out = 1;\n#endif", true),
        ("*out = __builtin_amdgcn_sdot4(1, 2, 3, false);", true),
        (
            "#if __has_builtin(__builtin_amdgcn_sudot4)\n*out = 1;\n#endif",
            true,
        ),
        (
            "*out = __builtin_amdgcn_mov_dpp(1, 0x142, 15, 15, true);",
            true,
        ),
    ];
    let is_child = env::var_os("SETTINGS_UNDER_TEST").is_some();
    let parent = if is_child {
        std::os::unix::process::parent_id()
    } else {
        process::id()
    };
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("targets-{parent}"));
    let file = |number: usize| folder.join(number.to_string());
    with(&on("gfx942"), || {
        fs::create_dir_all(&folder).unwrap();
        for (number, (body, _)) in bodies.into_iter().enumerate() {
            let code = code(&kernel(body));
            ok(Bench::new(&code, 4).run("k", 1, 0));
            fs::write(file(number), code).unwrap();
        }
        #[cfg(hip_at_least = "5.3")]
        for (number, (body, _)) in bodies[..2].iter().enumerate() {
            let bitcode = crate::support::bitcode(&kernel(body));
            assert!(crate::support::link(&[&bitcode]).is_ok());
            fs::write(file(100 + number), bitcode).unwrap();
        }
    });
    let output = in_child(&on("gfx1100"), || {
        for (number, (body, depends)) in bodies.into_iter().enumerate() {
            let code = fs::read(file(number)).unwrap();
            if depends {
                let status = unsafe { hipModuleLoadData(&mut null_mut(), code.as_ptr().cast()) };
                assert_eq!(status, hipError_t::hipErrorNoBinaryForGpu, "{body}");
            } else {
                let bench = Bench::new(&code, 4);
                ok(bench.run("k", 1, 0));
                assert_eq!(bench.words(), [32]);
            }
        }
        #[cfg(hip_at_least = "5.3")]
        for (number, (body, depends)) in bodies[..2].iter().enumerate() {
            let linked = crate::support::link(&[&fs::read(file(100 + number)).unwrap()]);
            assert_eq!(linked.is_err(), *depends, "{body}");
        }
    });
    if let Some(output) = output {
        fs::remove_dir_all(&folder).unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        let remedy = "now stands for gfx1100; compile it again, or set HIP_CPU_TARGET=gfx942";
        assert!(
            output.status.success() && printed.contains(remedy),
            "{printed}"
        );
    }
}

#[test]
fn an_undefined_matrix_product_names_its_line() {
    let wmma = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Halves{}, b, Floats{});";
    let mfma =
        |modifiers: &str| format!("__builtin_amdgcn_mfma_f64_4x4x4f64(1, 2, 3, {modifiers});");
    let blocks = "__builtin_amdgcn_mfma_f32_4x4x1f32(1, 2, Sums{}, 1, 2, 0);";
    for (target, body, expected) in [
        (
            "gfx1100",
            format!("Halves b = {{}}; if (threadIdx.x != 3) {wmma}"),
            "needs all 32 lanes",
        ),
        (
            "gfx1101",
            format!("Halves b = {{}}; b[9] = threadIdx.x == 21; {wmma}"),
            "has another B in lane 21 than in lane 5",
        ),
        (
            "gfx90a",
            mfma("0, 0, 1"),
            "only for instructions of several blocks",
        ),
        ("gfx942", blocks.to_owned(), "takes a cbsz of 0 or 4"),
    ] {
        let output = in_child(&on(target), || {
            let status = Bench::new(&code(&kernel(&body)), 4).run("k", 64, 0);
            assert_eq!(status, hipError_t::hipErrorLaunchFailure);
        });
        if let Some(output) = output {
            let printed = String::from_utf8_lossy(&output.stderr);
            let is_clear = printed.contains("test.hip:3: ") && printed.contains(expected);
            assert!(output.status.success() && is_clear, "{printed}");
        }
    }
}

#[test]
fn special_operands_give_what_the_target_gives() {
    // 2^-24 times 2^15 in f16, and three codes of fp8 times the code 0x40.
    let body = "typedef _Float16 Four __attribute__((vector_size(8)));
        out[0] = __float_as_int(__builtin_amdgcn_mfma_f32_4x4x4f16(Four{0x1p-24}, Four{0x1p15}, Sums{}, 0, 0, 0)[0]);
        #ifndef __gfx90a__
        const long first = threadIdx.x < 16;
        out[1] = __float_as_int(__builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(first * 0x80, 0x40, Sums{}, 0, 0, 0)[0]);
        out[2] = __float_as_int(__builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(first * 0x7f, 0x40, Sums{}, 0, 0, 0)[0]);
        out[3] = __float_as_int(__builtin_amdgcn_mfma_f32_16x16x32_bf8_fp8(first * 0x7c, 0x40, Sums{}, 0, 0, 0)[0]);
        #endif";
    for (target, expected) in [
        ("gfx90a", &["0"][..]),
        ("gfx942", &["0.001953125", "NaN", "240", "32768"]),
        ("gfx950", &["0.001953125", "0", "NaN", "inf"]),
    ] {
        with(&on(target), || {
            let bench = Bench::new(&code(&kernel(body)), 4 * expected.len());
            ok(bench.run("k", 64, 0));
            let found = bench
                .words()
                .into_iter()
                .map(|bits| f32::from_bits(bits).to_string());
            assert_eq!(Vec::from_iter(found), expected);
        });
    }
}
