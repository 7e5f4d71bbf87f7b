//! What the build scripts read from Cargo and hand to it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hip_discovery::Component;
use proc_macro2::TokenStream;
use syn::Item;

use super::Result;

pub fn report(result: Result<()>) {
    if let Err(error) = result {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

/// Hands declarations to the build scripts of the crates that depend on this one.
pub fn export(items: &[Item]) -> Result<()> {
    let path = write("declarations.rs", &quote::quote!(#(#items)*).to_string())?;
    println!("cargo::metadata=declarations={}", path.display());
    Ok(())
}

/// What the dependency whose variables start with `prefix` has [exported](export).
pub fn import(prefix: &str) -> Result<Vec<Item>> {
    let path = env::var_os(format!("{prefix}_DECLARATIONS"))
        .ok_or("the crate must have hip-sys under [dependencies]")?;
    Ok(syn::parse_file(&fs::read_to_string(path)?)?.items)
}

pub fn link(component: Component, library: Option<&Path>) -> Result<()> {
    let stem = component.stem();
    println!("cargo::rustc-link-lib=dylib={stem}");
    let Some(library) = library else {
        println!(
            "cargo::warning=the `link` feature found no {stem} library, so the linker must find one itself"
        );
        return Ok(());
    };
    println!(
        "cargo::rustc-link-search=native={}",
        link_dir(component, library)?.display()
    );
    Ok(())
}

/// A folder with only the bare name in it. Many installs lack that name, and their own folder may
/// hold other libraries that the linker must not prefer to the system's.
#[cfg(unix)]
fn link_dir(component: Component, library: &Path) -> Result<PathBuf> {
    let dir = out_dir()?.join("link");
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir(&dir)?;
    std::os::unix::fs::symlink(
        library,
        dir.join(component.file_name(hip_discovery::Platform::Unix, None)),
    )?;
    Ok(dir)
}

/// The import libraries are in `lib`, beside the `bin` that holds the DLLs.
#[cfg(not(unix))]
fn link_dir(_: Component, library: &Path) -> Result<PathBuf> {
    Ok(hip_discovery::Install::around(library).root().join("lib"))
}

pub fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
}

pub fn out_dir() -> Result<PathBuf> {
    Ok(env::var_os("OUT_DIR")
        .ok_or("OUT_DIR is not set: call this from a build script")?
        .into())
}

pub fn write_rust(name: &str, tokens: TokenStream) -> Result<PathBuf> {
    write(name, &prettyplease::unparse(&syn::parse2(tokens)?))
}

pub fn write(name: &str, text: &str) -> Result<PathBuf> {
    let path = out_dir()?.join(name);
    fs::write(&path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(path)
}
