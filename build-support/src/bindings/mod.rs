//! The generator behind hip-sys and hiprtc-sys. Only their build scripts call it.
//!
//! It works in two steps. First come the *declarations*: bindgen's output for the installed headers
//! plus the macros it drops, or a checked-in snapshot of the same. Then one pass turns them into a
//! crate's bindings: loader stubs, signatures for back ends, text forms and trace calls.

mod api;
mod compat;
mod docs;
mod headers;
mod inventory;
mod macros;
mod script;
mod snapshot;
mod stubs;
mod text;
mod trace;
mod types;
mod watch;

pub use script::{build_hip_sys, build_hiprtc_sys, build_sys_tests};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The two crates share one set of declarations and divide it by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Crate {
    Hip,
    Hiprtc,
}

impl Crate {
    fn owning(name: &str) -> Self {
        let name = name.trim_start_matches(['_', 'i']);
        let is_hiprtc = name
            .get(..6)
            .is_some_and(|start| start.eq_ignore_ascii_case("hiprtc"));
        if is_hiprtc { Self::Hiprtc } else { Self::Hip }
    }
}

fn ident(name: &str) -> proc_macro2::Ident {
    proc_macro2::Ident::new(name, proc_macro2::Span::call_site())
}
