use crate::hiprtcResult;

impl hiprtcResult {
    /// `Ok` for `HIPRTC_SUCCESS`, and otherwise the status as an error, for use with `?`.
    #[inline]
    pub const fn result(self) -> Result<(), Self> {
        if self.0 == Self::HIPRTC_SUCCESS.0 {
            Ok(())
        } else {
            Err(self)
        }
    }
}

impl std::error::Error for hiprtcResult {}

#[cfg(not(feature = "fmt"))]
impl std::fmt::Display for hiprtcResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("hiprtcResult({})", self.0))
    }
}
