/// Defines the six copies that have their direction in their names, on the `hipMemcpy` and
/// `hipMemcpyAsync` that are in scope.
#[macro_export]
macro_rules! directed_copies {
    () => {
        $crate::directed_copies!(hipMemcpyHtoD, hipMemcpyHtoDAsync, hipMemcpyHostToDevice);
        $crate::directed_copies!(hipMemcpyDtoH, hipMemcpyDtoHAsync, hipMemcpyDeviceToHost);
        $crate::directed_copies!(hipMemcpyDtoD, hipMemcpyDtoDAsync, hipMemcpyDeviceToDevice);
    };
    ($blocking:ident, $queued:ident, $kind:ident) => {
        pub(crate) unsafe extern "C" fn $blocking(
            to: *mut ::std::ffi::c_void,
            from: *mut ::std::ffi::c_void,
            bytes: usize,
        ) -> ::hip_sys::hipError_t {
            // SAFETY: the contract is the same.
            unsafe { hipMemcpy(to, from, bytes, ::hip_sys::hipMemcpyKind::$kind) }
        }

        pub(crate) unsafe extern "C" fn $queued(
            to: *mut ::std::ffi::c_void,
            from: *mut ::std::ffi::c_void,
            bytes: usize,
            stream: ::hip_sys::hipStream_t,
        ) -> ::hip_sys::hipError_t {
            // SAFETY: the contract is the same.
            unsafe { hipMemcpyAsync(to, from, bytes, ::hip_sys::hipMemcpyKind::$kind, stream) }
        }
    };
}
