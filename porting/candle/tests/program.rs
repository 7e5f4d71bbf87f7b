//! The program's answers to wrong arguments and files.

use std::path::Path;
use std::process::Command;

fn fails_with(arguments: &[&str], words: &str) {
    let output = Command::new(env!("CARGO_BIN_EXE_candle-example"))
        .args(arguments)
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains(words), "{message}");
}

#[test]
fn errors_name_what_is_wrong() -> std::io::Result<()> {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/not-a-model");
    let config = Path::new(folder).join("config.json");
    fails_with(&["--check", folder], "usage:");
    fails_with(&[folder, "Hello", "many"], "usage:");
    fails_with(&["nowhere", "Hello"], "cannot read nowhere/config.json");

    std::fs::create_dir_all(folder)?;
    std::fs::write(config, "{}")?;
    fails_with(&[folder, "Hello"], "config.json does not describe a Llama");
    Ok(())
}
