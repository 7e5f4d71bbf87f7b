#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

#[cfg(feature = "cublas")]
pub mod cublas;
#[cfg(feature = "curand")]
pub mod curand;
pub mod driver;
pub mod nvrtc;
mod poison;
mod static_library;

macro_rules! not_served {
    ($($feature:literal)*) => {$(
        #[cfg(feature = $feature)]
        compile_error!(concat!(
            "the stand-in for cudarc does not serve the feature `", $feature, "`; turn it off"
        ));
    )*};
}
not_served! {
    "cudnn" "cufft" "cufile" "cupti" "cusolver" "cusolvermg" "cusparse" "cutensor" "f4" "nccl" "no-std" "nvtx"
}
