//! Builds the modules and the static library.

use std::env;
use std::path::{Path, PathBuf};

use cudaforge::KernelBuilder;

fn main() -> cudaforge::Result<()> {
    // Without a GPU, hipcc and the linker can still be tried, and the emulator can run the result.
    println!("cargo::rerun-if-env-changed=HIPCXX");
    let is_set = |name| env::var_os(name).is_some();
    if is_set("HIPCXX") && !is_set("GPU_TARGETS") && !Path::new("/dev/kfd").exists() {
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var("GPU_TARGETS", "gfx942") };
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let common =
        KernelBuilder::new().args(["-I", "kernels/include", "-DFACTOR=3", "-Xcompiler", "-fPIC"]);
    let modules = common.clone().source_dir("kernels").exclude(&["host_*.cu"]);
    modules.build_ptx()?.write(out.join("modules.rs"))?;
    common
        .source_glob("kernels/host_*.cu")
        .build_lib(out.join("liblaunchers.a"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-lib=launchers");
    println!("cargo::rustc-link-lib=dylib=cudart");
    Ok(())
}
