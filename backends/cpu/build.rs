//! Records the HIP version, the host, and a fingerprint of all that shapes compiled kernels.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    hip_build_support::emit_version_cfgs();
    println!("cargo::rustc-env=HOST_TRIPLE={}", env::var("TARGET")?);

    let mut fingerprint = DefaultHasher::new();
    for folder in ["prelude", "src/compiler"] {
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
