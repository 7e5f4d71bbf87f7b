//! Fused and 8-bit products.

mod case;
mod products;
mod refusals;
mod streams;

use std::sync::OnceLock;

use hip_libs::ErrorKind;
use hip_libs::blas::linear::Linear;
use hip_safe::Device;
use hiptensor_test_util::harness::Test;

pub fn tests() -> Vec<Test> {
    let tests = [products::tests(), refusals::tests(), streams::tests()];
    let ignorable = |test: Test| test.ignore_if(|device| lacks(device, |_| Ok(true)));
    tests.into_iter().flatten().map(ignorable).collect()
}

/// A reason to ignore a test on a GPU for which the library has no kernels, or none that `has` asks for.
fn lacks(device: Device, has: impl Fn(&Linear) -> hip_libs::Result<bool>) -> Option<String> {
    static SHARED: OnceLock<hip_libs::Result<Linear>> = OnceLock::new();
    let linear = SHARED.get_or_init(|| Linear::new(&device.stream()?));
    match linear.as_ref().map_err(Clone::clone).and_then(has) {
        _ if crate::is_cpu() => None,
        Ok(false) => Some("this GPU does not multiply the type".to_owned()),
        Err(error) if error.kind() == ErrorKind::Unavailable => Some(error.to_string()),
        _ => None,
    }
}
