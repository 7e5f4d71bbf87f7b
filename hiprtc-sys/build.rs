//! Declares hiprtc.

use hip_build_support::library::{Declaration, Status};

fn main() {
    Declaration::new("hiprtc", "hiprtc")
        .part_of_hip()
        .header("hip/hiprtc.h")
        .prefixes(&["hiprtc", "HIPRTC_"])
        .status(Status {
            name: "hiprtcResult",
            success: "HIPRTC_SUCCESS",
            no_library: "HIPRTC_ERROR_INTERNAL_ERROR",
            no_function: "HIPRTC_ERROR_INTERNAL_ERROR",
        })
        .omit_undeclared()
        .c_strings()
        .outputs("hiprtcVersion", &["major", "minor"])
        .outputs("hiprtcCreateProgram", &["prog"])
        .outputs("hiprtcDestroyProgram", &["prog"])
        .outputs("hiprtcGetLoweredName", &["lowered_name"])
        .outputs("hiprtcGetProgramLogSize", &["logSizeRet"])
        .outputs("hiprtcGetCodeSize", &["codeSizeRet"])
        .outputs("hiprtcGetBitcodeSize", &["bitcode_size"])
        .outputs("hiprtcLinkCreate", &["hip_link_state_ptr"])
        .outputs("hiprtcLinkComplete", &["bin_out", "size_out"])
        .build();
}
