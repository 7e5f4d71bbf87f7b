//! An argument of the right size and the wrong type is refused.

use half::{bf16, f16};
use hip_safe::rtc::{Cache, Compiler, link};
use hip_safe::{Code, ErrorKind, In, Launch, Module, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::assert_fails;

const SOURCE: &str = r#"#include <hip/hip_fp16.h>
extern "C" __global__ void scale(const __half* x, float4* y, float by, unsigned count) {}"#;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        numbers_of_one_size_are_told_apart,
        signs_bytes_and_vectors_pass,
        each_dynamic_launch_is_checked,
        types_stay_with_cached_and_saved_code,
    ];
    let linked = tests![types_stay_with_linked_code];
    all.extend(linked.into_iter().filter(|_| cfg!(hip_at_least = "5.3")));
    all
}

fn load(stream: &Stream) -> hip_safe::Result<Module> {
    stream.device().load(&Compiler::new(SOURCE).compile()?)
}

fn refuses_wrong_types(module: &Module) -> TestResult {
    module.kernel::<(In<f16>, Out<f32>, f32, u32)>("scale")?;
    assert_fails(
        module.kernel::<(In<f16>, Out<f32>, i32, u32)>("scale"),
        ErrorKind::InvalidInput,
        "argument 3 of scale takes float, got a 4-byte i32 for `by`",
    );
    assert_fails(
        module.kernel::<(In<bf16>, Out<f32>, f32, u32)>("scale"),
        ErrorKind::InvalidInput,
        "argument 1 of scale takes a pointer to __half",
    );
    assert_fails(
        module.kernel::<(In<f16>, Out<hip_sys::int4>, f32, u32)>("scale"),
        ErrorKind::InvalidInput,
        "argument 2 of scale takes a pointer to float",
    );
    Ok(())
}

fn numbers_of_one_size_are_told_apart(stream: &Stream) -> TestResult {
    refuses_wrong_types(&load(stream)?)
}

fn signs_bytes_and_vectors_pass(stream: &Stream) -> TestResult {
    let module = load(stream)?;
    module.kernel::<(In<u8>, Out<[f32; 4]>, f32, i32)>("scale")?;
    module.kernel::<(In<[f16; 2]>, Out<hip_sys::float4>, f32, u32)>("scale")?;
    Ok(())
}

fn each_dynamic_launch_is_checked(stream: &Stream) -> TestResult {
    let scale = load(stream)?.dynamic_kernel("scale")?;
    let (x, mut y) = (stream.upload(&[f16::ONE])?, stream.zeros::<f32>(4)?);
    // A type that passed once must not let another through, nor the reverse.
    for _ in 0..2 {
        let one = Launch::new(1, 1);
        // SAFETY: the kernel does nothing.
        unsafe {
            scale
                .call()
                .arg(&x)
                .arg(&mut y)
                .arg(1_f32)
                .arg(1)
                .launch(stream, one)
        }?;
        // SAFETY: as above.
        let wrong = unsafe {
            scale
                .call()
                .arg(&x)
                .arg(&mut y)
                .arg(1_f32)
                .arg(1_f32)
                .launch(stream, one)
        };
        let text = "argument 4 of scale takes a 32-bit integer, got a 4-byte f32 for `count`";
        assert_fails(wrong, ErrorKind::InvalidInput, text);
    }
    Ok(())
}

fn types_stay_with_cached_and_saved_code(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let compiler = Compiler::new(SOURCE).cache(Cache::at(folder.path()));
    // SAFETY: the bytes are the compiler's.
    let saved = unsafe { Code::from_bytes(compiler.compile()?.as_bytes()) }?;
    let cached = compiler.compile()?;
    assert!(cached.is_from_cache());
    refuses_wrong_types(&stream.device().load(&cached)?)?;
    refuses_wrong_types(&stream.device().load(&saved)?)
}

fn types_stay_with_linked_code(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let compiler = Compiler::new(SOURCE).cache(Cache::at(folder.path()));
    // The second is from the cache.
    for _ in 0..2 {
        let code = link(stream.device(), [&compiler.compile_object()?])?;
        refuses_wrong_types(&stream.device().load(&code)?)?;
    }
    Ok(())
}
