//! The driver's status codes as HIP's.

use hip_sys::hipError_t;

/// HIP took its numbers from CUDA, so only the codes that HIP lacks need a translation.
#[cold]
pub(crate) fn from_cuda(code: u32) -> hipError_t {
    match code {
        // A stub library, or a driver that does not match its kernel module or GPU.
        34 | 36 | 803 | 804 => hipError_t::hipErrorInsufficientDriver,
        // The device is busy or not licensed.
        46 | 102 => hipError_t::hipErrorInvalidDevice,
        // The driver cannot compile this PTX.
        221..=223 => hipError_t::hipErrorInvalidImage,
        // A misaligned address, or one in the wrong address space.
        716 | 717 => hipError_t::hipErrorIllegalAddress,
        // A kernel's stack, instruction or program counter went wrong.
        714 | 715 | 718 => hipError_t::hipErrorLaunchFailure,
        // The system is not ready.
        802 => hipError_t::hipErrorNotInitialized,
        1..=8
        | 100
        | 101
        | 200..=202
        | 205..=219
        | 300..=304
        | 400
        | 401
        | 500
        | 600
        | 700..=702
        | 704
        | 705
        | 708..=710
        | 712
        | 713
        | 719
        | 720
        | 801
        | 900..=908
        | 910 => hipError_t(code as _),
        _ => hipError_t::hipErrorUnknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cuda_code_becomes_a_failure_that_hip_names() {
        for code in 1..2000 {
            let name = from_cuda(code).to_string();
            assert!(
                name.starts_with("hipError") && !name.contains('('),
                "{code}: {name}"
            );
        }
    }
}
