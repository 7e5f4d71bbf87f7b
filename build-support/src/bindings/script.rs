//! The build scripts of hip-sys and hiprtc-sys.

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::Item;

use super::api::Api;
use super::headers::{self, Failure};
use super::{Crate, Result, compat, inventory, snapshot, stubs, text, types, watch};
use crate::discovery::{self, Component, Install, Platform, Search};
use crate::{Version, cfgs};

/// The whole build script of hip-sys.
pub fn build_hip_sys() {
    report(hip_sys());
}

/// The whole build script of hiprtc-sys.
pub fn build_hiprtc_sys() {
    report(hiprtc_sys());
}

/// Writes the lists with which this repository's sys-tests package covers the bindings.
pub fn build_sys_tests() {
    report(sys_tests());
}

fn report(result: Result<()>) {
    if let Err(error) = result {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn hip_sys() -> Result<()> {
    let install = find_install()?;
    let (items, include_dir) = declarations(install.as_ref())?;
    let api = Api::new(&items);
    let version = api
        .version()
        .ok_or("the headers do not define HIP_VERSION")?;
    let include_dir = include_dir.map(|dir| dir.to_string_lossy());
    let runtime = install.as_ref().and_then(|install| install.runtime().ok());

    let Version {
        major,
        minor,
        patch,
    } = version;
    let source = match &include_dir {
        Some(dir) => quote!(crate::BindingsSource::Headers(#dir)),
        None => quote!(crate::BindingsSource::Snapshot),
    };
    let mut tokens = generate(&api, &items, Crate::Hip)?;
    tokens.extend(quote! {
        pub(crate) const VERSION: crate::Version = crate::Version::new(#major, #minor, #patch);
        pub(crate) const SOURCE: crate::BindingsSource = #source;
    });
    write_rust("bindings.rs", tokens)?;
    write("snapshot.rs", &snapshot::render(&items))?;
    let declarations = write("declarations.rs", &quote!(#(#items)*).to_string())?;

    cfgs::emit_for(version);
    println!("cargo::metadata=version={version}");
    println!("cargo::metadata=declarations={}", declarations.display());
    if let Some(install) = &install {
        println!("cargo::metadata=root={}", install.root().display());
    }
    if let Some(dir) = &include_dir {
        println!("cargo::metadata=include={dir}");
    }
    if let Some(runtime) = runtime {
        println!("cargo::metadata=runtime={}", runtime.display());
    }
    if has_feature("LINK") {
        link(Component::Runtime, runtime)?;
    }
    Ok(())
}

fn hiprtc_sys() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let items = declarations_of_hip_sys()?;
    let api = Api::new(&items);
    write_rust("bindings.rs", generate(&api, &items, Crate::Hiprtc)?)?;

    let runtime = env::var_os("DEP_AMDHIP64_RUNTIME").map(PathBuf::from);
    if has_feature("LINK") {
        let major = api.version().map(|version| version.major);
        let beside = |runtime: &Path| {
            Component::Hiprtc
                .find(
                    Platform::HOST,
                    Install::around(runtime).library_dirs(),
                    major,
                )
                .ok()
        };
        match runtime.as_deref().map(beside) {
            // hiprtc lives inside this runtime, which hip-sys links.
            Some(None) => {}
            library => link(
                Component::Hiprtc,
                library.flatten().as_ref().map(|file| file.path.as_path()),
            )?,
        }
    }
    Ok(())
}

fn sys_tests() -> Result<()> {
    let api = Api::new(&declarations_of_hip_sys()?);
    write("enums.rs", &inventory::enums(&api))?;
    write("records.rs", &inventory::records(&api))?;
    write("hip_facts.rs", &inventory::facts(&api, Crate::Hip))?;
    write("hiprtc_facts.rs", &inventory::facts(&api, Crate::Hiprtc))?;
    Ok(())
}

fn declarations_of_hip_sys() -> Result<Vec<Item>> {
    let path =
        env::var_os("DEP_AMDHIP64_DECLARATIONS").ok_or("the crate must depend on hip-sys")?;
    Ok(syn::parse_file(&fs::read_to_string(path)?)?.items)
}

fn find_install() -> Result<Option<Install>> {
    for variable in [
        "DOCS_RS",
        "HIP_PATH",
        "ROCM_PATH",
        "LIBCLANG_PATH",
        "BINDGEN_EXTRA_CLANG_ARGS",
    ] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    if env::var_os("DOCS_RS").is_some() {
        return Ok(None);
    }
    let search = Search::from_env();
    if !search.is_explicit() {
        for variable in ["LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
    }
    let install = match search.find() {
        Ok(install) => Some(install),
        Err(discovery::Error::NotFound { .. }) => None,
        Err(error) => return Err(error.into()),
    };
    watch::installs(&search, install.as_ref(), &out_dir()?)?;
    Ok(install)
}

/// The declarations, and the folder of headers that they came from unless they are a snapshot.
fn declarations(install: Option<&Install>) -> Result<(Vec<Item>, Option<&Path>)> {
    let Some(install) = install else {
        return Ok((snapshot::nearest(None)?, None));
    };
    let header_version = install.header_version()?;
    if let Some(dir) = install.include_dir() {
        match headers::read(dir) {
            Ok(mut items) => {
                if !dir.join("hip/hiprtc.h").is_file() {
                    snapshot::add_hiprtc(&mut items)?;
                }
                return Ok((items, Some(dir)));
            }
            Err(Failure::Broken(error)) => return Err(error),
            Err(Failure::NoLibclang(reason)) => println!(
                "cargo::warning=a snapshot stands in for the headers in {}, because {reason} (see LIBCLANG_PATH)",
                dir.display()
            ),
        }
    }
    let major = install
        .runtime_major()
        .or(header_version.map(|version| version.major));
    if let Some(major) = major.filter(|major| snapshot::majors().all(|known| known != *major)) {
        println!(
            "cargo::warning=there is no snapshot for HIP {major}: its runtime will be refused. Build with its headers and libclang"
        );
    }
    Ok((snapshot::nearest(major)?, None))
}

fn generate(api: &Api, items: &[Item], owner: Crate) -> Result<TokenStream> {
    let fmt = has_feature("FMT");
    let mut tokens = types::emit(api, items, owner, fmt);
    let refused = match api.version().map(|version| version.major) {
        Some(6) => compat::incompatible(api, &Api::new(&snapshot::nearest(Some(7))?)),
        Some(7) => compat::incompatible(api, &Api::new(&snapshot::nearest(Some(6))?)),
        // The loader refuses every other major outright.
        _ => Vec::new(),
    };
    tokens.extend(stubs::emit(api, owner, &refused, has_feature("TRACE")));
    if fmt {
        tokens.extend(text::emit(api, owner));
    }
    Ok(tokens)
}

fn link(component: Component, library: Option<&Path>) -> Result<()> {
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
    std::os::unix::fs::symlink(library, dir.join(component.file_name(Platform::Unix, None)))?;
    Ok(dir)
}

/// The import libraries are in `lib`, beside the `bin` that holds the DLLs.
#[cfg(not(unix))]
fn link_dir(_: Component, library: &Path) -> Result<PathBuf> {
    Ok(Install::around(library).root().join("lib"))
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
}

fn out_dir() -> Result<PathBuf> {
    Ok(env::var_os("OUT_DIR")
        .ok_or("OUT_DIR is not set: call this from a build script")?
        .into())
}

fn write_rust(name: &str, tokens: TokenStream) -> Result<PathBuf> {
    write(name, &prettyplease::unparse(&syn::parse2(tokens)?))
}

fn write(name: &str, text: &str) -> Result<PathBuf> {
    let path = out_dir()?.join(name);
    fs::write(&path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(path)
}
