//! Links the runtime that hip-sys found, for the baseline.

use std::path::Path;

fn main() {
    let Ok(runtime) = std::env::var("DEP_AMDHIP64_RUNTIME") else {
        return println!("cargo::error=this benchmark needs a HIP runtime; set ROCM_PATH");
    };
    let dir = Path::new(&runtime).parent().expect("a file is in a folder");
    println!("cargo::rustc-link-arg={runtime}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", dir.display());
}
