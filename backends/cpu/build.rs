//! Records the HIP version, and a fingerprint of all that shapes compiled kernels.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    hip_build_support::emit_version_cfgs();

    let mut fingerprint = DefaultHasher::new();
    for folder in ["prelude", "src/compiler", "src/target"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut files = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()?;
        files.sort();
        for file in files {
            fs::read(file)?.hash(&mut fingerprint);
        }
    }
    println!(
        "cargo::rustc-env=COMPILER_FINGERPRINT={:016x}",
        fingerprint.finish()
    );
    Ok(())
}
