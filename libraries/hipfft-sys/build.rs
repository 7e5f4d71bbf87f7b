//! Declares hipFFT.

use hip_build_support::library::{Declaration, Status, VersionCall};

fn main() {
    Declaration::new("hipFFT", "hipfft")
        .header("hipfft/hipfft.h")
        .prefixes(&["hipfft", "HIPFFT_"])
        .status(Status {
            name: "hipfftResult",
            success: "HIPFFT_SUCCESS",
            no_library: "HIPFFT_SETUP_FAILED",
            no_function: "HIPFFT_NOT_IMPLEMENTED",
        })
        .omit_undeclared()
        // The call gives the version of the rocFFT below, which has had the same major throughout.
        .version(
            &[
                "hipfftVersionMajor",
                "hipfftVersionMinor",
                "hipfftVersionPatch",
            ],
            VersionCall::Number("hipfftGetVersion", 10_000),
        )
        .outputs("hipfftCreate", &["plan"])
        .outputs("hipfftPlan1d", &["plan"])
        .outputs("hipfftPlan2d", &["plan"])
        .outputs("hipfftPlan3d", &["plan"])
        .outputs("hipfftPlanMany", &["plan"])
        .outputs("hipfftGetVersion", &["version"])
        .snapshots("snapshots")
        .build();
}
