//! The build script of hip-sys.

use std::env;
use std::path::Path;

use hip_discovery::{Component, Install, Search};
use quote::quote;
use syn::Item;

use super::api::Api;
use super::cargo::{self, has_feature, link, out_dir, report, write, write_rust};
use super::headers::{self, Failure};
use super::runtime::{self, Runtime, is_hiprtc};
use super::{Features, Result, generate, inventory, provenance, snapshot, watch};
use crate::cfgs;

/// How the variables start that hip-sys hands to the build scripts of its dependents.
pub const HIP_SYS: &str = "DEP_AMDHIP64";

/// The whole build script of hip-sys.
pub fn build_hip_sys() {
    report(hip_sys());
}

/// Writes the lists with which this repository's sys-tests package covers the bindings.
pub fn build_sys_tests() {
    report(sys_tests());
}

fn hip_sys() -> Result<()> {
    let install = find_install()?;
    let (items, include_dir) = declarations(install.as_ref())?;
    let api = Api::new(&items);
    let version = api
        .version()
        .ok_or("the headers do not define HIP_VERSION")?;
    let runtime = install.as_ref().and_then(|install| install.runtime().ok());

    let features = Features {
        fmt: has_feature("FMT"),
        trace: has_feature("TRACE"),
    };
    let mut tokens = generate(&api, &items, &Runtime, &runtime::refused(&api)?, features);
    tokens.extend(provenance(quote!(crate), "HIP", version, include_dir));
    write_rust("bindings.rs", tokens)?;
    write("snapshot.rs", &snapshot::render("HIP", &items))?;
    cargo::export(&items)?;

    cfgs::emit_for(version);
    println!("cargo::metadata=version={version}");
    println!("cargo::metadata=fmt={}", features.fmt);
    println!("cargo::metadata=trace={}", features.trace);
    if let Some(install) = &install {
        println!("cargo::metadata=root={}", install.root().display());
    }
    if let Some(dir) = include_dir {
        println!("cargo::metadata=include={}", dir.display());
    }
    if let Some(runtime) = runtime {
        println!("cargo::metadata=runtime={}", runtime.display());
    }
    if has_feature("LINK") {
        link(Component::Runtime, runtime)?;
    }
    Ok(())
}

fn sys_tests() -> Result<()> {
    let api = Api::new(&cargo::import(HIP_SYS)?);
    write("enums.rs", &inventory::enums(&api))?;
    write("records.rs", &inventory::records(&api))?;
    write("confirm.rs", inventory::CONFIRM)?;
    write(
        "hip_facts.rs",
        &inventory::facts(&api, &|name| !is_hiprtc(name)),
    )?;
    write("hiprtc_facts.rs", &inventory::facts(&api, &is_hiprtc))?;
    Ok(())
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
        Err(hip_discovery::Error::NotFound { .. }) => None,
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
        match headers::read_hip(dir) {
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
