use std::fs;

use hip_safe::amdgpu_abi::{Bundle, Envelope};
use hip_safe::{Code, ErrorKind, Launch, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::compiling::stored;
use crate::support::{add, assert_fails, code, delay, module};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        code_loads_from_a_file,
        damaged_code_is_refused,
        code_for_another_device_names_its_targets,
        device_variables_are_buffers,
        a_variable_keeps_its_module_loaded,
        a_variable_has_one_buffer_at_a_time,
        unknown_names_are_reported,
        a_bundle_of_spirv_says_so,
        every_source_file_of_a_fat_binary_is_loaded,
        odd_variables_are_found_or_reported,
    ];
    let assembled = tests![assembly_that_names_no_target_runs];
    all.extend(assembled.into_iter().map(|test| {
        test.ignore_if(|device| {
            let is_gfx942 = device.properties().target.starts_with("gfx942");
            (!is_gfx942).then(|| "needs AMD's gfx942".to_owned())
        })
    }));
    all
}

fn assembly_that_names_no_target_runs(stream: &Stream) -> TestResult {
    let bytes = include_bytes!("../../../../amdgpu-abi/tests/fixtures/no_target.co");
    // SAFETY: it is `no_target.s` beside it, assembled.
    let code = unsafe { Code::from_bytes(bytes) }?;
    assert_eq!(stored(stream, &code, "answer")?, 42);
    Ok(())
}

fn a_bundle_of_spirv_says_so(stream: &Stream) -> TestResult {
    let bundle = Bundle::write(&[("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07")]);
    // SAFETY: there is no code to load.
    let code = unsafe { Code::from_bytes(&bundle) }?;
    assert_fails(
        stream.device().load(&code),
        ErrorKind::WrongTarget,
        "SPIR-V",
    );
    Ok(())
}

fn every_source_file_of_a_fat_binary_is_loaded(stream: &Stream) -> TestResult {
    let unit = |name: &str, value: i32| {
        let source = format!(
            "__device__ int both, only_{name} = {value};
             extern \"C\" __global__ void twice(int* out) {{ *out = both; }}
             extern \"C\" __global__ void {name}(int* out) {{ *out = only_{name}; }}"
        );
        Bundle::write(&[(Bundle::SOURCE_ID, source.as_bytes())])
    };
    // SAFETY: the bundles hold only these sources.
    let code = unsafe { Code::from_bytes(&[unit("a", 1), vec![0; 99], unit("b", 2)].concat()) }?;
    assert_eq!(
        [stored(stream, &code, "a")?, stored(stream, &code, "b")?],
        [1, 2]
    );
    let module = stream.device().load(&code)?;
    assert_eq!(module.kernels().len(), 4);
    assert_eq!(module.global::<i32>(stream, "only_b")?.to_vec()?, [2]);
    assert_fails(
        module.global::<i32>(stream, "both"),
        ErrorKind::InvalidInput,
        "several",
    );
    assert_fails(
        stored(stream, &code, "twice"),
        ErrorKind::InvalidInput,
        "several",
    );
    Ok(())
}

fn code_loads_from_a_file(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("kernels.co");
    // SAFETY: there is no such file yet.
    assert_fails(
        unsafe { Code::from_file(&path) },
        ErrorKind::Io,
        "kernels.co",
    );
    fs::write(&path, code()?.as_bytes())?;
    // SAFETY: the bytes are the compiler's.
    let module = stream.device().load(&unsafe { Code::from_file(&path) }?)?;
    let mut values = stream.zeros(2)?;
    add(&module.kernel("add")?, &mut values, 3)?;
    assert_eq!(values.to_vec()?, [3, 3]);
    Ok(())
}

fn damaged_code_is_refused(_: &Stream) -> TestResult {
    let code = code()?;
    let whole = code.as_bytes();
    for bytes in [
        &[][..],
        &[0; 4096],
        b"source text",
        &whole[..whole.len() / 2],
        &whole[..whole.len() - 1],
    ] {
        // SAFETY: nothing is loaded.
        assert_fails(
            unsafe { Code::from_bytes(bytes) },
            ErrorKind::InvalidInput,
            "not loadable code",
        );
    }
    Ok(())
}

fn code_for_another_device_names_its_targets(stream: &Stream) -> TestResult {
    for (bytes, targets) in [
        (Envelope::write("sm_1", &[], b""), "sm_1"),
        (Bundle::write(&[]), "no target"),
    ] {
        // SAFETY: the bytes hold no code.
        let code = unsafe { Code::from_bytes(&bytes) }?;
        assert_fails(
            stream.device().load(&code),
            ErrorKind::WrongTarget,
            &format!("has code for {targets}"),
        );
    }
    Ok(())
}

fn device_variables_are_buffers(stream: &Stream) -> TestResult {
    let module = module(stream)?;
    let (total, mut weights) = (
        module.global::<u32>(stream, "total")?,
        module.global(stream, "weights")?,
    );
    assert_eq!(weights.to_vec()?, [1.0f32, 2.0, 3.0]);
    weights.slice_mut(1..2)?.copy_from_host(&[9.0])?;

    let mut seen = stream.zeros(3)?;
    // SAFETY: the first touches only its variable, and the second has one thread per element.
    unsafe {
        module
            .kernel::<()>("bump_total")?
            .launch(stream, Launch::new(1, 1), ())?;
        module.kernel::<(Out<f32>,)>("read_weights")?.launch(
            stream,
            Launch::new(1, 3),
            (&mut seen,),
        )?;
    }
    assert_eq!(
        (total.to_vec()?, seen.to_vec()?),
        (vec![6], vec![1.0, 9.0, 3.0])
    );
    assert_fails(
        module.global::<f64>(stream, "weights"),
        ErrorKind::InvalidInput,
        "has 12 bytes",
    );
    Ok(())
}

fn a_variable_keeps_its_module_loaded(stream: &Stream) -> TestResult {
    let total = module(stream)?.global::<u32>(stream, "total")?;
    assert_eq!(total.into_raw().unwrap_err().to_vec()?, [5]);
    Ok(())
}

fn a_variable_has_one_buffer_at_a_time(stream: &Stream) -> TestResult {
    let (module, other) = (module(stream)?, stream.device().stream()?);
    let mut first = module.global::<u32>(stream, "total")?;
    assert_fails(
        module.global::<u32>(&other, "total"),
        ErrorKind::InvalidState,
        "already has a buffer",
    );
    delay(stream)?;
    first.zero()?;
    drop(first);
    assert_eq!(module.global::<u32>(&other, "total")?.to_vec()?, [0]);
    Ok(())
}

fn unknown_names_are_reported(stream: &Stream) -> TestResult {
    let module = module(stream)?;
    let error = assert_fails(
        module.kernel::<()>("saxpi"),
        ErrorKind::NotFound,
        "no kernel saxpi",
    );
    assert!(error.to_string().contains("saxpy"), "{error}");
    assert_fails(
        module.global::<u32>(stream, "totl"),
        ErrorKind::NotFound,
        "variable totl",
    );
    // Symbols that are no variables: a kernel, and its descriptor.
    for name in ["saxpy", "saxpy.kd"] {
        assert_fails(module.global::<u8>(stream, name), ErrorKind::NotFound, name);
    }
    assert_fails(
        module.global::<u32>(stream, "total\0"),
        ErrorKind::InvalidInput,
        "NUL",
    );
    Ok(())
}

fn odd_variables_are_found_or_reported(stream: &Stream) -> TestResult {
    let source = "static __device__ int own = 4;
        __device__ int nothing[0];
        extern \"C\" __global__ void k(int* out) { static int inner; *out = own++ + inner++; }";
    let compiled = hip_safe::rtc::Compiler::new(source).compile();
    // NVRTC has no arrays of no elements.
    let without = || hip_safe::rtc::Compiler::new(source.replace("[0]", "")).compile();
    let module = stream.device().load(&compiled.or_else(|_| without())?)?;
    for name in ["own", "_ZL3own", "_ZZ1kE5inner", "nothing", "_DYNAMIC", ""] {
        match module.global::<i32>(stream, name) {
            Ok(found) => assert!(matches!(found.to_vec()?[..], [] | [0 | 4]), "{name}"),
            Err(error) => assert!(error.to_string().contains("the variable"), "{error}"),
        }
    }
    Ok(())
}
