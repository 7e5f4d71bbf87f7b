use crate::hipError_t;

impl hipError_t {
    /// `Ok` for `hipSuccess`, and otherwise the status as an error, for use with `?`.
    ///
    /// A status that nothing looks at is a warning:
    ///
    /// ```compile_fail
    /// #![deny(unused_must_use)]
    /// unsafe { hip_sys::hipDeviceSynchronize() };
    /// ```
    #[inline]
    pub const fn result(self) -> Result<(), Self> {
        if self.0 == Self::hipSuccess.0 {
            Ok(())
        } else {
            Err(self)
        }
    }
}

impl std::error::Error for hipError_t {}

#[cfg(not(feature = "fmt"))]
impl std::fmt::Display for hipError_t {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("hipError_t({})", self.0))
    }
}
