//! Tells the crate which HIP version its bindings are for.

fn main() {
    hip_build_support::emit_version_cfgs();
}
