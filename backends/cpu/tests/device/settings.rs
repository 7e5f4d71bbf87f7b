//! The environment is read once, so each of these runs in a process of its own.

use std::ffi::CStr;
use std::os::unix::process::ExitStatusExt;
use std::ptr::null_mut;

use hip_sys::*;

use crate::child::{in_child, with};
use crate::support::{Bench, code, compile, ok};

#[test]
fn the_wavefront_is_32_or_64() {
    for size in ["32", "64"] {
        with(&[("HIP_CPU_WAVEFRONT", size)], || {
            let source = "extern \"C\" __global__ void k(int* out, long) { out[0] = warpSize; out[1] = __popcll(__ballot(1)); }";
            let (bench, mut properties) =
                (Bench::new(&code(source), 8), hipDeviceProp_t::default());
            ok(bench.run("k", 128, 0));
            ok(unsafe { hipGetDeviceProperties(&mut properties, 0) });
            assert_eq!(properties.warpSize.to_string(), size);
            assert_eq!(bench.words(), [properties.warpSize as u32; 2]);
            assert_eq!(
                unsafe { CStr::from_ptr(properties.gcnArchName.as_ptr()) },
                c"cpu"
            );
        });
    }
}

#[test]
fn each_device_has_its_own_memory_limit() {
    with(
        &[("HIP_CPU_DEVICES", "3"), ("HIP_CPU_MEMORY", "1M")],
        || unsafe {
            let (mut count, mut free, mut total, mut all) = (0, 0, 0, null_mut());
            ok(hipGetDeviceCount(&mut count));
            assert_eq!(count, 3);
            ok(hipMalloc(&mut all, 1 << 20));
            assert_eq!(
                hipMalloc(&mut null_mut(), 1),
                hipError_t::hipErrorOutOfMemory
            );
            for (device, expected) in [(2, 1 << 20), (0, 0)] {
                ok(hipSetDevice(device));
                ok(hipMemGetInfo(&mut free, &mut total));
                assert_eq!((free, total), (expected, 1 << 20));
            }
            ok(hipFree(all));
            ok(hipMalloc(&mut all, 1 << 20));
        },
    );
}

#[test]
fn there_can_be_no_devices() {
    with(&[("HIP_CPU_DEVICES", "0")], || {
        let mut count = 7;
        assert_eq!(
            (unsafe { hipGetDeviceCount(&mut count) }, count),
            (hipError_t::hipErrorNoDevice, 0)
        );
    });
}

#[test]
fn a_bad_setting_is_named() {
    for (name, value) in [
        ("HIP_CPU_WAVEFRONT", "48"),
        ("HIP_CPU_DEVICES", "-1"),
        ("HIP_CPU_MEMORY", "lots"),
    ] {
        with(&[(name, value)], || {
            let reason = unsafe { CStr::from_ptr(hipGetErrorString(hipGetDeviceCount(&mut 0))) }
                .to_string_lossy();
            assert!(
                reason.contains(&format!("{name} is \"{value}\"; it must be")),
                "{reason}"
            );
        });
    }
}

#[test]
fn without_a_compiler_the_log_says_what_to_install() {
    for variables in [
        &[("CXX", "/absent/c++")][..],
        &[("CXX", ""), ("PATH", "/absent"), ("HIP_PATH", "/absent")],
    ] {
        with(variables, || {
            let (code, log) = compile("", &[]);
            assert!(code.is_err() && log.contains("apt install clang"), "{log}");
        });
    }
}

#[test]
fn a_use_after_free_is_illegal() {
    // Other tests' frees would push this one out of the quarantine.
    with(&[], || {
        let source = "extern \"C\" __global__ void k(int*, long address) { *(int*)address = 0; }";
        let (bench, mut freed, mut next) = (Bench::new(&code(source), 4), null_mut(), null_mut());
        unsafe {
            ok(hipMalloc(&mut freed, 4));
            ok(hipFree(freed));
            ok(hipMalloc(&mut next, 4));
        }
        assert_eq!(
            bench.run("k", 1, freed.addr() as i64),
            hipError_t::hipErrorIllegalAddress
        );
    });
}

#[test]
fn a_fault_names_the_kernel_and_the_offset() {
    let output = in_child(&[], || {
        let bench = Bench::new(
            &code("extern \"C\" __global__ void stray(char* out, long n) { out[n] = 0; }"),
            1000,
        );
        assert_eq!(
            bench.run("stray", 1, 2000),
            hipError_t::hipErrorIllegalAddress
        );
    });
    if let Some(output) = output {
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(
            text.contains("kernel stray at test.hip:1 touched")
                && text.contains("offset 2000 of the 1000 bytes"),
            "{text}"
        );
    }
}

#[test]
fn a_crash_of_the_host_is_still_a_crash() {
    let output = in_child(&[], || {
        let bench = Bench::new(&code("extern \"C\" __global__ void k(int*, long) {}"), 256);
        ok(bench.run("k", 1, 0));
        unsafe {
            libc::setrlimit(
                libc::RLIMIT_CORE,
                &libc::rlimit {
                    rlim_cur: 0,
                    rlim_max: 0,
                },
            );
            bench.memory.cast::<u8>().add(256).write_volatile(0);
        }
    });
    assert_eq!(
        output.and_then(|output| output.status.signal()),
        Some(libc::SIGSEGV)
    );
}

/// The variable only gives it a process of its own.
#[test]
fn too_many_allocations_are_an_error_and_no_abort() {
    with(&[("HIP_CPU_MEMORY", "1G")], || {
        let source = "extern \"C\" __global__ void k(int* p, long) { __syncthreads(); }";
        let bench = Bench::new(&code(source), 4);
        // Fewer than the limit on a system that allows more mappings than Linux's usual 65,530.
        let allocate = |_| {
            let mut memory = null_mut();
            let status = unsafe { hipMalloc(&mut memory, 1) };
            assert!(matches!(
                status,
                hipError_t::hipSuccess | hipError_t::hipErrorOutOfMemory
            ));
            status.result().ok().map(|()| memory)
        };
        let mut buffers: Vec<_> = (0..40_000).map_while(allocate).collect();
        let is_full = buffers.len() < 40_000;
        assert!(buffers.len() > 30_000);
        buffers
            .drain(..8)
            .for_each(|memory| ok(unsafe { hipFree(memory) }));
        let status = bench.run("k", 1024, 0);
        assert_eq!(
            status == hipError_t::hipErrorLaunchOutOfResources,
            is_full,
            "{status}"
        );
        ok(Bench::new(&code(source), 4).run("k", 1, 0));
    });
}

#[test]
fn the_checks_warn_once_of_a_cast_or_an_index_out_of_range() {
    let source = r#"extern "C" __global__ void k(unsigned* out, long n) {
        out[threadIdx.x] = (int)(threadIdx.x * 1e8f) + __float2int_rz(1e20f * threadIdx.x);
        out[threadIdx.x] = (int)(threadIdx.x * 1e20f) ? 1 : 0;
        int rows[2][2];
        rows[0][threadIdx.x] = 0;
    }"#;
    // g++ cannot give AMD's result for the cast, and ends the kernel there.
    let is_clang = compile("#ifdef __HIP_CPU_GCC__\n#error\n#endif", &[])
        .0
        .is_ok();
    let output = in_child(&[("HIP_CPU_CHECK", "1")], || {
        let bench = Bench::new(&code(source), 16);
        assert_eq!(bench.run("k", 4, 0) == hipError_t::hipSuccess, is_clang);
        assert!(!is_clang || bench.words() == [0, 1, 1, 1]);
    });
    if let Some(output) = output {
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{printed}");
        if !is_clang {
            return assert!(printed.contains("test.hip:3: a float is cast"), "{printed}");
        }
        assert_eq!(printed.matches("warning").count(), 2, "{printed}");
        assert!(printed.contains("test.hip:3 casts a float"), "{printed}");
        assert!(printed.contains("test.hip:5 indexes an array"), "{printed}");
    }
}
