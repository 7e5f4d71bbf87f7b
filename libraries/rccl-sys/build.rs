//! Declares RCCL.

use hip_build_support::library::{Declaration, Status, VersionCall};

fn main() {
    Declaration::new("RCCL", "rccl")
        .header("rccl/rccl.h")
        .prefixes(&["nccl", "NCCL_", "RCCL_"])
        .status(Status {
            name: "ncclResult_t",
            success: "ncclSuccess",
            no_library: "ncclSystemError",
            no_function: "ncclInvalidUsage",
        })
        .omit_undeclared()
        .version(
            &["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"],
            VersionCall::Number("ncclGetVersion", 10_000),
        )
        .outputs("ncclGetVersion", &["version"])
        .outputs("ncclCommGetAsyncError", &["asyncError"])
        .outputs("ncclCommCount", &["count"])
        .outputs("ncclCommUserRank", &["rank"])
        .snapshots("snapshots")
        .build();
}
