//! Makes the version of the HIP bindings available as `cfg(hip_at_least)`.

fn main() {
    hip_build_support::emit_version_cfgs();
}
