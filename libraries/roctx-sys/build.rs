//! Declares roctx.

use hip_build_support::library::{Declaration, VersionCall};

fn main() {
    Declaration::new("roctx", "roctx64")
        .header("roctracer/roctx.h")
        .prefixes(&["roctx", "ROCTX_"])
        .when_missing("roctxRangePushA", -1)
        .when_missing("roctxRangePop", -1)
        .when_missing("roctxRangeStartA", -1)
        .when_missing("roctx_version_major", 0)
        .when_missing("roctx_version_minor", 0)
        .omit_undeclared()
        .version(
            &["ROCTX_VERSION_MAJOR", "ROCTX_VERSION_MINOR"],
            VersionCall::Parts("roctx_version_major", "roctx_version_minor"),
        )
        .overridden_by("rocprofiler-sdk-roctx")
        .c_strings()
        .snapshots("snapshots")
        .build();
}
