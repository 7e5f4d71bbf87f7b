//! Tells a machine with no NVIDIA GPU from one whose driver is broken.

use std::fs;
use std::path::Path;

use hip_sys::hipError_t;

use crate::driver::{Cuda, Failure};

/// Counts the NVIDIA GPUs that CUDA offers. It is 0 only if the machine has none at all.
///
/// A GPU is one that the process could reach: it has a device file such as `/dev/nvidia0`. So a
/// container that was given no GPU has none.
///
/// # Errors
/// There is a GPU, but its driver is missing, too old, does not start or hides it.
pub fn probe() -> Result<usize, String> {
    match Cuda::get() {
        Ok(cuda) => Ok(cuda.devices.len()),
        Err(failure) => judge(failure, Path::new("/dev")),
    }
}

fn judge(failure: &Failure, device_files: &Path) -> Result<usize, String> {
    let is_gpu = |name: &str| {
        name.strip_prefix("nvidia")
            .is_some_and(|n| n.parse::<u32>().is_ok())
    };
    let has_gpu = fs::read_dir(device_files).is_ok_and(|files| {
        files
            .flatten()
            .any(|file| file.file_name().to_str().is_some_and(is_gpu))
    });
    // A toolkit's stub library, or a driver with no GPU to drive, fails in many ways. Only where
    // there are no device files to go by (Windows, WSL) is the driver's own answer the evidence.
    let driver_knows = !cfg!(target_os = "linux") || device_files.join("dxg").exists();
    if has_gpu || (driver_knows && failure.code != hipError_t::hipErrorNoDevice) {
        let reason = &failure.reason;
        return Err(format!("this machine has an NVIDIA GPU, but {reason}"));
    }
    Ok(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_driver_is_a_fault_only_where_there_is_a_gpu() {
        let failure = Failure::new(hipError_t::hipErrorNoDevice, "the driver is missing");
        let files = tempfile::tempdir().unwrap();
        fs::write(files.path().join("nvidiactl"), "").unwrap();
        assert_eq!(judge(&failure, files.path()), Ok(0));
        fs::write(files.path().join("nvidia3"), "").unwrap();
        assert_eq!(
            judge(&failure, files.path()).unwrap_err(),
            "this machine has an NVIDIA GPU, but the driver is missing"
        );
    }
}
