//! Declares hipBLASLt.

use hip_build_support::library::{Declaration, Status, VersionCall};

/// The functions have C linkage, but the header also includes C++ and gives fields default values.
fn as_c(header: &str) -> Option<String> {
    // Only ROCm 7's interface is bound, which is the first to have SiLU.
    if !header.contains("HIPBLASLT_EPILOGUE_SWISH_EXT") {
        return None;
    }
    let mut source =
        "#include <hip/hip_runtime_api.h>\n#include <hip/library_types.h>\n".to_owned();
    let mut is_in_struct = false;
    for line in header.lines() {
        let is_needed = ["-export.h", "-version.h", "<hipblas"].map(|part| line.contains(part));
        if line.starts_with("#include") && !is_needed.contains(&true) {
            continue;
        }
        is_in_struct = line.starts_with("typedef struct") || is_in_struct && !line.starts_with('}');
        let default = line
            .split_once(" = ")
            .filter(|(field, _)| is_in_struct && !field.contains([';', '*']));
        match default.and_then(|(field, rest)| Some((field, rest.split_once(';')?.1))) {
            Some((field, comment)) => source += &format!("{field};{comment}\n"),
            None => source += &format!("{line}\n"),
        }
    }
    Some(source)
}

fn main() {
    Declaration::new("hipBLASLt", "hipblaslt")
        .header("hipblaslt/hipblaslt.h")
        .rewrite(as_c)
        .prefixes(&[
            "hipblasLt",
            "HIPBLASLT_",
            "hipblasStatus",
            "hipblasOperation",
            "hipblasComputeType",
        ])
        .status(Status {
            name: "hipblasStatus_t",
            success: "HIPBLAS_STATUS_SUCCESS",
            no_library: "HIPBLAS_STATUS_NOT_INITIALIZED",
            no_function: "HIPBLAS_STATUS_NOT_SUPPORTED",
        })
        .omit_undeclared()
        // It tells its version only through a handle, which needs a GPU.
        .version(
            &[
                "HIPBLASLT_VERSION_MAJOR",
                "HIPBLASLT_VERSION_MINOR",
                "HIPBLASLT_VERSION_PATCH",
            ],
            VersionCall::Unchecked,
        )
        .outputs("hipblasLtCreate", &["handle"])
        .outputs("hipblasLtGetVersion", &["version"])
        .outputs("hipblasLtMatrixLayoutCreate", &["matLayout"])
        .outputs("hipblasLtMatmulDescCreate", &["matmulDesc"])
        .outputs("hipblasLtMatmulPreferenceCreate", &["pref"])
        .outputs("hipblasLtMatmulAlgoGetHeuristic", &["returnAlgoCount"])
        .snapshots("snapshots")
        .build();
}
