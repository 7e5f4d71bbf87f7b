//! Declares rocRAND.

use hip_build_support::library::{Declaration, Status, VersionCall};

fn main() {
    Declaration::new("rocRAND", "rocrand")
        .header("rocrand/rocrand.h")
        .prefixes(&["rocrand_", "ROCRAND_"])
        .status(Status {
            name: "rocrand_status",
            success: "ROCRAND_STATUS_SUCCESS",
            no_library: "ROCRAND_STATUS_INTERNAL_ERROR",
            no_function: "ROCRAND_STATUS_VERSION_MISMATCH",
        })
        .omit_undeclared()
        .version(
            &["ROCRAND_VERSION"],
            VersionCall::Number("rocrand_get_version", 100_000),
        )
        .outputs("rocrand_create_generator", &["generator"])
        .outputs("rocrand_get_version", &["version"])
        .snapshots("snapshots")
        .build();
}
