//! The generator behind hip-sys and every declared library.
//!
//! It works in two steps. First come the *declarations*: bindgen's output for the installed headers
//! plus the macros it drops, or a checked-in snapshot of the same. Then one pass turns them into a
//! crate's bindings: loader stubs, signatures for back ends, text forms and trace calls.

pub(crate) mod api;
pub(crate) mod cargo;
mod compat;
mod docs;
pub(crate) mod headers;
pub(crate) mod inventory;
mod macros;
pub(crate) mod runtime;
pub(crate) mod script;
pub(crate) mod snapshot;
mod stubs;
mod text;
mod trace;
mod types;
pub(crate) mod watch;

use std::path::Path;

use hip_discovery::Version;
use proc_macro2::TokenStream;
use quote::quote;

use api::{Api, Function, Named};
pub use script::{build_hip_sys, build_sys_tests};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What one crate binds, and what C's declarations do not say about it.
pub(crate) trait Subject {
    /// Whether the crate declares `name`, and does not import it.
    fn owns(&self, name: &str) -> bool;

    /// The crate from which `name` is imported.
    fn home_of(&self, _name: &str) -> &str {
        "hip_sys"
    }

    /// The number that means success, if the enum `name` is a status.
    fn success(&self, name: &str) -> Option<i64>;

    /// What `function` returns when `__unbound` says that there is nothing to call. A function
    /// without an answer is left out.
    fn failure(&self, api: &Api, function: &Function) -> Option<TokenStream>;

    /// Whether a successful call leaves one value in the host's memory behind `param`.
    fn is_output(&self, api: &Api, function: &Function, param: &Named) -> bool;

    /// Whether every `const char*` parameter is a C string in the host's memory.
    fn takes_c_strings(&self) -> bool;
}

/// Which of hip-sys's features shape the generated code.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    pub fmt: bool,
    pub trace: bool,
}

/// `refused` names the functions that must not be taken from a runtime of another major version.
pub(crate) fn generate(
    api: &Api,
    items: &[syn::Item],
    subject: &dyn Subject,
    refused: &[&str],
    features: Features,
) -> TokenStream {
    let mut tokens = types::emit(api, items, subject, features.fmt);
    tokens.extend(stubs::emit(api, subject, refused, features.trace));
    if features.fmt {
        tokens.extend(text::emit(api, subject));
    }
    tokens
}

pub(crate) fn ident(name: &str) -> proc_macro2::Ident {
    proc_macro2::Ident::new(name, proc_macro2::Span::call_site())
}

pub(crate) fn c_string(text: &str) -> proc_macro2::Literal {
    proc_macro2::Literal::c_string(&std::ffi::CString::new(text).unwrap_or_default())
}

/// The constant `BINDINGS`. `home` is the path of hip-sys, and a snapshot has no `include_dir`.
pub(crate) fn provenance(
    home: TokenStream,
    name: &str,
    version: Version,
    include_dir: Option<&Path>,
) -> TokenStream {
    let (major, minor, patch) = (version.major, version.minor, version.patch);
    let source = match include_dir.map(Path::to_string_lossy) {
        Some(dir) => quote!(Headers(#dir)),
        None => quote!(Snapshot),
    };
    quote! {
        /// The version of these bindings and where they came from.
        pub const BINDINGS: #home::Bindings = #home::Bindings::__new(
            #name,
            #home::Version::new(#major, #minor, #patch),
            #home::BindingsSource::#source,
        );
    }
}
