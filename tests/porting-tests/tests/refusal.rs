//! A function that could not be built spoils the process, so it has one of its own.

use cudarc::driver::CudaContext;

#[test]
fn a_function_that_needs_tensor_cores_says_so_at_every_later_download() {
    let stream = CudaContext::new(0).unwrap().default_stream();
    let values = stream.clone_htod(&[1]).unwrap();
    // SAFETY: it takes no argument.
    unsafe { porting_tests::launch_on_tensor_cores() };
    for _ in 0..2 {
        let error = stream.clone_dtoh(&values).unwrap_err().to_string();
        assert!(
            error.contains("launch_on_tensor_cores") && error.contains("mma.h"),
            "{error}"
        );
    }
}
