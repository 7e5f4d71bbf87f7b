//! Linking hiprtc, which may live inside the runtime.

use std::env;
use std::path::Path;

use hip_discovery::{Component, Install, Platform};

use crate::bindings::script::HIP_SYS;
use crate::bindings::{Result, cargo};

pub fn link(major: u32) -> Result<()> {
    let Some(runtime) = env::var_os(format!("{HIP_SYS}_RUNTIME")) else {
        return cargo::link(Component::Hiprtc, None);
    };
    let install = Install::around(Path::new(&runtime));
    match Component::Hiprtc.find(Platform::HOST, install.library_dirs(), Some(major)) {
        Ok(file) => cargo::link(Component::Hiprtc, Some(&file.path)),
        // It lives inside this runtime, which hip-sys links.
        Err(_) => Ok(()),
    }
}
