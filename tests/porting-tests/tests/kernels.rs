//! Modules and launchers give their results, or an error in place of them.

use cudarc::driver::{CudaContext, DevicePtr, LaunchConfig, PushKernelArg};
use hip_safe::Backend;
use porting_tests::{WARP_SUMS, launch_sums_int};

// One test, as a launcher that cannot run spoils the process.
#[test]
fn a_module_runs_everywhere_and_a_launcher_on_amd() -> Result<(), Box<dyn std::error::Error>> {
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let (input, expected) = (
        Vec::from_iter(0..64),
        [[3 * 496; 32], [3 * 1520; 32]].concat(),
    );

    let sums = context
        .load_module(WARP_SUMS.into())?
        .load_function("sums")?;
    let mut values = stream.clone_htod(&input)?;
    let config = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (64, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: there is an element for each thread.
    unsafe { stream.launch_builder(&sums).arg(&mut values).launch(config) }?;
    assert_eq!(stream.clone_dtoh(&values)?, expected);

    let values = stream.clone_htod(&input)?;
    // SAFETY: likewise.
    let status =
        unsafe { launch_sums_int(values.device_ptr(&stream).0, 64, stream.cu_stream().cast()) };
    if matches!(hip_safe::backend()?, Backend::Amd) {
        assert_eq!((status, stream.clone_dtoh(&values)?), (0, expected));
    } else {
        let error = stream.clone_dtoh(&values).unwrap_err().to_string();
        assert!(
            status != 0 && error.contains("set_force_dmmv"),
            "{status}: {error}"
        );
    }
    Ok(())
}
