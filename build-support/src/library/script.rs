//! The build script of a declared library.

use std::collections::BTreeMap;
use std::env;

use hip_discovery::Version;
use proc_macro2::TokenStream;
use quote::quote;

use super::rules::Rules;
use super::source::{self, Headers, Import};
use super::{Declaration, abi_test, hiprtc};
use crate::bindings::api::{Api, item_name};
use crate::bindings::runtime::{self, is_hiprtc};
use crate::bindings::script::HIP_SYS;
use crate::bindings::{Features, Result, Subject, cargo, generate, ident, provenance, snapshot};

pub fn run(declaration: &Declaration<'_>) -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if declaration.prefixes.is_empty() {
        return Err("the declaration names no prefix".into());
    }
    let mut imports = source::imports(declaration)?;
    let hip = hip_sys_says("VERSION").as_deref().and_then(Version::parse);
    let hip = hip.ok_or("hip-sys does not tell its version")?;
    let (mut items, headers) = if declaration.is_hiprtc {
        let is_own = |item: &mut _| item_name(item).is_some_and(|name| is_hiprtc(&name));
        let items = imports[0].items.extract_if(.., is_own).collect();
        (items, source::find_headers(declaration)?)
    } else {
        source::declarations(declaration, hip.major)?
    };
    let imported = imported_names(&imports);
    items.retain(|item| item_name(item).is_none_or(|name| !imported.contains_key(&name)));
    if headers.is_some() {
        cargo::write("snapshot.rs", &snapshot::render(declaration.name, &items))?;
    }
    cargo::export(&items)?;
    println!(
        "cargo::metadata=declared_by={}",
        env::var("CARGO_PKG_NAME")?
    );

    let api = Api::new(
        imports
            .iter()
            .flat_map(|import| &import.items)
            .chain(&items),
    );
    let rules = Rules::new(declaration, &api, imported)?;
    report_undeclared(declaration, &rules.undeclared(&api))?;
    for name in rules.unused(&api) {
        println!("cargo::warning=the headers lack {name}, which the declaration names");
    }
    let is_on = |feature| hip_sys_says(feature).is_some_and(|value| value == "true");
    let features = Features {
        fmt: is_on("FMT"),
        trace: is_on("TRACE"),
    };
    let mut tokens = prologue(&imports, features);
    let mut refused = Vec::new();
    if declaration.is_hiprtc {
        refused = runtime::refused(&api)?;
        if cargo::has_feature("LINK") {
            hiprtc::link(hip.major)?;
        }
    } else {
        tokens.extend(loader(declaration, &api, headers.as_ref())?);
    }
    tokens.extend(generate(&api, &items, &rules, &refused, features));
    tokens.extend(rules.status_impls(features.fmt));
    cargo::write_rust("bindings.rs", tokens)?;

    // C++ may spell the types without a prefix differently, as it does `__half`.
    let is_checked = |name: &str| rules.owns(name) && declaration.has_prefix(name);
    let test = abi_test::source(declaration, &api, &is_checked, headers.as_ref());
    cargo::write("abi_test.rs", &test).map(drop)
}

fn hip_sys_says(key: &str) -> Option<String> {
    env::var(format!("{HIP_SYS}_{key}")).ok()
}

fn imported_names(imports: &[Import]) -> BTreeMap<String, &str> {
    let names = imports.iter().flat_map(|import| {
        let names = import.items.iter().filter_map(item_name);
        names.map(|name| (name, import.crate_name.as_str()))
    });
    names.collect()
}

fn report_undeclared(declaration: &Declaration<'_>, functions: &[&str]) -> Result<()> {
    if functions.is_empty() {
        return Ok(());
    }
    let names = functions.join(", ");
    if declaration.omits_undeclared {
        println!(
            "cargo::warning=these are left out, since their results are not declared: {names}"
        );
        return Ok(());
    }
    Err(format!(
        "the declaration does not say what these return when {} is missing; use `status`, `when_missing` (for a number) or `omit_undeclared`: {names}",
        declaration.name
    )
    .into())
}

/// The imports, and `symbols!`, whose `$crate` has to be written in the crate that it means.
fn prologue(imports: &[Import], features: Features) -> TokenStream {
    let crates = imports.iter().map(|import| ident(&import.crate_name));
    let fmt = features.fmt.then(|| {
        quote!(
            use ::hip_sys::hip_fmt;
        )
    });
    let trace = (features.trace).then(|| {
        quote!(
            use ::hip_sys::trace::call as __trace;
        )
    });
    quote! {
        #(use ::#crates::*;)*
        use ::hip_sys::__private::{Address, Slot, Table};
        use ::hip_sys::backend::Symbol;
        #fmt
        #trace
        #[doc(hidden)]
        pub use ::hip_sys::__symbol;

        /// Lists a back end's versions of these functions, as `hip_sys::symbols!` lists HIP's.
        #[macro_export]
        macro_rules! symbols {
            ($($(#[$cfg:meta])* $($segment:ident)::+),* $(,)?) => {
                &[$($(#[$cfg])* $crate::__symbol!($crate, $($segment)::+, $($segment)+)),*]
            };
        }
    }
}

fn loader(
    declaration: &Declaration<'_>,
    api: &Api,
    headers: Option<&Headers>,
) -> Result<TokenStream> {
    let (macros, call) =
        (declaration.version).ok_or("the declaration does not say how to read the version")?;
    let version = call.of_headers(api, macros)?;
    let call = call.to_tokens(api)?;
    let include_dir = headers.map(|headers| &*headers.include_dir);
    let Declaration { name, stem, .. } = declaration;
    let bindings = provenance(quote!(::hip_sys), name, version, include_dir);
    let overriding = (declaration.overriding_stem).map_or(quote!(None), |stem| quote!(Some(#stem)));
    Ok(quote! {
        #bindings
        // SAFETY: the build has checked the signatures of the version's functions.
        pub(crate) static LOADER: ::hip_sys::__private::Loader = unsafe {
            ::hip_sys::__private::Loader::new(BINDINGS, #stem, #overriding, ::hip_sys::__private::VersionCall::#call)
        };
    })
}
