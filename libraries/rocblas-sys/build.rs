//! Declares rocBLAS.

use hip_build_support::library::{Declaration, Status, VersionCall};

fn main() {
    Declaration::new("rocBLAS", "rocblas")
        .header("rocblas/rocblas.h")
        .prefixes(&["rocblas_", "ROCBLAS_"])
        .status(Status {
            name: "rocblas_status",
            success: "rocblas_status_success",
            no_library: "rocblas_status_internal_error",
            no_function: "rocblas_status_not_implemented",
        })
        .when_missing("rocblas_pointer_to_mode", -1)
        .omit_undeclared()
        .version(
            &[
                "ROCBLAS_VERSION_MAJOR",
                "ROCBLAS_VERSION_MINOR",
                "ROCBLAS_VERSION_PATCH",
            ],
            VersionCall::Text("rocblas_get_version_string"),
        )
        .outputs("rocblas_create_handle", &["handle"])
        .outputs("rocblas_get_stream", &["stream"])
        .outputs("rocblas_get_pointer_mode", &["pointer_mode"])
        .snapshots("snapshots")
        .build();
}
