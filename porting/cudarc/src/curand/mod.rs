//! Random numbers, through rocRAND. Start at [`CudaRng`].

pub mod result;
pub mod safe;

pub use safe::*;

/// The generator's types.
#[allow(non_camel_case_types)]
pub mod sys {
    /// What a [`curandGenerator_t`] points to.
    #[derive(Debug)]
    pub enum curandGenerator_st {}

    /// It only carries the bounds that say which types can be drawn.
    pub type curandGenerator_t = *mut curandGenerator_st;

    c_enums! {
        /// The class of a [`CurandError`](super::result::CurandError).
        curandStatus = curandStatus_t {
            CURAND_STATUS_SUCCESS = 0,
            CURAND_STATUS_OUT_OF_RANGE = 104,
            CURAND_STATUS_LAUNCH_FAILURE = 201,
            CURAND_STATUS_PREEXISTING_FAILURE = 202,
            CURAND_STATUS_INITIALIZATION_FAILED = 203,
        }
    }
}
