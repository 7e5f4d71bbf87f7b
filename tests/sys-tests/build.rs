//! Lists what the bindings declare, and tells the tests what this install lets them check.

use std::env;
use std::path::PathBuf;

use hip_discovery::Search;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    hip_build_support::emit_version_cfgs();
    hip_build_support::bindings::build_sys_tests();

    let include = env::var_os("DEP_AMDHIP64_INCLUDE").map(PathBuf::from);
    let has_header = |name| {
        include
            .as_ref()
            .is_some_and(|dir| dir.join("hip").join(name).is_file())
    };
    let clang = find_clang();
    if let Some(clang) = &clang {
        println!("cargo::rustc-env=CLANG={}", clang.display());
    }
    for (name, holds) in [
        ("clang", clang.is_some()),
        ("headers", include.is_some()),
        ("hiprtc_header", has_header("hiprtc.h")),
        ("complex_header", has_header("hip_complex.h")),
        (
            "libraries",
            has_header("../rocblas/rocblas.h")
                && has_header("../hipblaslt/hipblaslt.h")
                && has_header("../rccl/rccl.h"),
        ),
        ("runtime", env::var_os("DEP_AMDHIP64_RUNTIME").is_some()),
        ("system_rocm", Search::under("/").find().is_ok()),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!(
        "cargo::rustc-env=TARGET={}",
        env::var("TARGET").expect("cargo sets it")
    );
}

/// `clang++` or `clang++-19`.
fn find_clang() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let programs = env::split_paths(&path)
        .filter_map(|dir| dir.read_dir().ok())
        .flatten()
        .flatten();
    let clangs =
        programs.filter(|program| program.file_name().to_string_lossy().starts_with("clang++"));
    clangs.map(|program| program.path()).next()
}
