use std::fs;

use cudarc::driver::{CudaContext, PushKernelArg};
use cudarc::nvrtc::{CompileError, CompileOptions, Ptx, compile_ptx, compile_ptx_with_opts};

use crate::{MODULE, ONE, Outcome, assert_says, stream};

#[test]
fn options_survive_the_way_through_a_file() -> Outcome {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("base.h"), "#define BASE 40")?;
    let options = CompileOptions {
        include_paths: vec![folder.path().display().to_string()],
        options: vec!["-DMORE=2".into()],
        fmad: Some(false),
        arch: Some("sm_80"),
        ..Default::default()
    };
    let source = r#"#include "base.h"
        extern "C" __global__ void answer(int* out) { *out = BASE + MORE + warpSize - 32; }"#;
    let path = folder.path().join("answer.ptx");
    fs::write(&path, compile_ptx_with_opts(source, options)?.to_src())?;

    let stream = stream();
    let answer = stream
        .context()
        .load_module(Ptx::from_file(path))?
        .load_function("answer")?;
    let mut out = stream.alloc_zeros::<i32>(1)?;
    // SAFETY: the kernel writes one element.
    unsafe { stream.launch_builder(&answer).arg(&mut out).launch(ONE) }?;
    assert_eq!(stream.clone_dtoh(&out)?, [42]);
    Ok(())
}

#[test]
fn errors_carry_the_compilers_log() -> Outcome {
    let broken = "__global__ void broken() { misspelt = 1; }";
    let outcome = compile_ptx(broken);
    let Err(CompileError::CompileError { log, .. }) = &outcome else {
        return Err(format!("{outcome:?}").into());
    };
    assert!(log.to_str()?.contains("misspelt"));
    assert_says(outcome, "misspelt");

    // A build script embeds source that nothing has compiled yet.
    let embedded = hip_compile::cuda::Source {
        name: "broken.cu".into(),
        options: Vec::new(),
        text: broken.into(),
    };
    assert_says(
        CudaContext::new(0)?.load_module(embedded.to_string().into()),
        "misspelt",
    );
    assert_says(MODULE.load_function("absent"), "no kernel absent");
    Ok(())
}

#[test]
fn ptx_and_cubins_are_refused_with_the_remedy() -> Outcome {
    let context = CudaContext::new(0)?;
    let (ptx, cubin) = (".version 8.0\n.target sm_80", b"\x7fELF\xff".to_vec());
    for module in [Ptx::from_src(ptx), Ptx::from_binary(cubin)] {
        assert_says(context.load_module(module), "Supply the CUDA source");
    }
    assert_says(
        context.load_module(Ptx::from_file("absent.ptx")),
        "absent.ptx",
    );
    Ok(())
}
