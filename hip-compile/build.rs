//! Builds the helper program, which the crate embeds.

use std::env;
use std::error::Error;
use std::path::Path;

const SOURCES: [&str; 5] = ["main.c", "records.c", "keeper.c", "hiprtc.c", "output.c"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=helper");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let compiler = cc::Build::new()
        .opt_level_str("s")
        .debug(false)
        .inherit_rustflags(false)
        .try_get_compiler()?;
    let mut command = compiler.to_command();
    command
        .args(SOURCES.map(|file| Path::new("helper").join(file)))
        // ROCm's libraries must bind to the functions in output.c.
        .args([
            "-D_GNU_SOURCE",
            "-fno-sanitize=all",
            "-rdynamic",
            "-s",
            "-ldl",
            "-o",
        ])
        .arg(Path::new(&env::var("OUT_DIR")?).join("helper"));
    if !command.status()?.success() {
        return Err(format!("this failed: {command:?}").into());
    }
    Ok(())
}
