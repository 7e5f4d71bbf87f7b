//! The process's sticky error, for failures in calls that have no way to return one.

use std::fmt::Display;
use std::sync::OnceLock;

use crate::driver::DriverError;
use crate::driver::sys::CUresult;

static FIRST: OnceLock<DriverError> = OnceLock::new();

/// Makes every later launch, wait and copy to the host fail. The first message stays.
pub(crate) fn poison(message: impl Display) {
    FIRST.get_or_init(|| DriverError::new(CUresult::CUDA_ERROR_LAUNCH_FAILED, message));
}

#[inline]
pub(crate) fn check() -> Result<(), DriverError> {
    FIRST.get().cloned().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use crate::driver::{CudaContext, LaunchConfig};

    // It spoils the process, so no other unit test can launch, wait or download.
    #[test]
    fn the_first_message_fails_launches_waits_and_downloads() {
        let context = CudaContext::new(0).unwrap();
        let stream = context.default_stream();
        let ptx = crate::nvrtc::compile_ptx(r#"extern "C" __global__ void idle() {}"#).unwrap();
        let module = context.load_module(ptx).unwrap();
        let idle = module.load_function("idle").unwrap();
        let values = stream.clone_htod(&[1]).unwrap();
        let event = stream.record_event(None).unwrap();

        super::poison("first");
        super::poison("second");
        let one = LaunchConfig::for_num_elems(1);
        for outcome in [
            // SAFETY: the kernel does nothing.
            unsafe { stream.launch_builder(&idle).launch(one) }.map(drop),
            stream.clone_dtoh(&values).map(drop),
            stream.synchronize(),
            event.synchronize(),
            context.synchronize(),
        ] {
            assert_eq!(outcome.unwrap_err().message(), "first");
        }
    }
}
