//! Matrix products, through rocBLAS. Start at [`CudaBlas`]. Matrices are column-major.

mod error;
mod gemm;
mod gemv;
mod handle;
pub mod result;
pub mod sys;

/// The same items as in the parent module.
pub mod safe {
    pub use super::gemm::{Gemm, GemmConfig, StridedBatchedConfig};
    pub use super::gemv::{Gemv, GemvConfig};
    pub use super::handle::CudaBlas;
}

pub use safe::*;

type Result<T> = std::result::Result<T, error::CublasError>;
