//! Generates the bindings for the installed ROCm.

fn main() {
    hip_build_support::bindings::build_hip_sys();
}
