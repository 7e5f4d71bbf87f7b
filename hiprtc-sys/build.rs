//! Generates the bindings from the declarations that hip-sys was built with.

fn main() {
    hip_build_support::bindings::build_hiprtc_sys();
}
