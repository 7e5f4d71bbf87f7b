//! Tells the tests which HIP version the bindings are for.

fn main() {
    hip_build_support::emit_version_cfgs();
}
