//! Code that a release saved still loads and runs.

use hip_safe::amdgpu_abi::Bundle;
use hip_safe::{Code, Launch, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

/// Each file, and the start of the target that it runs on.
const SAVED: [(&str, &str, &[u8]); 6] = [
    ("cpu", "cpu", include_bytes!("saved/cpu-x86_64.code")),
    (
        "cpu_format_2",
        "cpu",
        include_bytes!("saved/cpu-x86_64-format-2.code"),
    ),
    (
        "cpu_format_2_checked",
        "cpu",
        include_bytes!("saved/cpu-x86_64-format-2-checked.code"),
    ),
    ("gfx942", "gfx942", include_bytes!("saved/gfx942.code")),
    ("sm_90", "sm_90", include_bytes!("saved/sm_90.code")),
    ("bundle", "", include_bytes!("saved/bundle.hipfb")),
];

pub fn tests() -> Vec<Test> {
    let mut all = vec![Test::new("all_of_it_is_read", |_| {
        for (_, _, bytes) in SAVED {
            // SAFETY: nothing is loaded.
            assert_eq!(unsafe { Code::from_bytes(bytes) }?.targets().count(), 1);
        }
        Ok(())
    })];
    all.extend(SAVED.map(|(name, target, bytes)| {
        Test::new(name, move |stream| runs(stream, bytes)).ignore_if(move |device| {
            let fits = device.properties().target.starts_with(target)
                && (target != "cpu" || cfg!(target_arch = "x86_64"));
            (!fits).then(|| "it was saved for another device".to_owned())
        })
    }));
    all
}

fn runs(stream: &Stream, bytes: &[u8]) -> TestResult {
    // SAFETY: the bytes are what a release made of saved/kernel.hip.
    let module = stream.device().load(&unsafe { Code::from_bytes(bytes) }?)?;
    // Machine code has no types, so only the sizes are checked. A bundle's source is compiled anew.
    if !Bundle::is_bundle(bytes) {
        module.kernel::<(Out<f32>,)>("reverse")?;
    }
    let kernel = module.kernel::<(Out<i32>,)>("reverse")?;
    let mut values = stream.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
    // SAFETY: each of 8 threads uses one of 8 elements.
    unsafe { kernel.launch(stream, Launch::new(1, 8), (&mut values,)) }?;
    assert_eq!(values.to_vec()?, [107, 106, 105, 104, 103, 102, 101, 100]);
    assert_eq!(module.global::<i32>(stream, "offset")?.to_vec()?, [100]);
    Ok(())
}
