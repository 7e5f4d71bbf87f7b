//! Tables of calls with bad or borderline arguments, and the status that HIP 7.2 gives for each.
//!
//! They cover the negative cases of AMD's hip-tests for the calls that the back ends have.

/// Defines `rows`, with a test for each `name: call => status`. A call sees the [`Bench`] as `$it`.
/// A row's [`Needs`] follow its name in brackets.
macro_rules! rows {
    ($it:ident; $($name:ident $([$needs:ident])?: $call:expr => $status:ident;)*) => {
        pub fn rows() -> Vec<hiptensor_test_util::harness::Test> {
            vec![$(super::row(stringify!($name), &[$(super::Needs::$needs)?], $status, |$it| {
                let _ = $it;
                #[allow(unused_unsafe, reason = "some rows call only safe helpers")]
                unsafe { $call }
            })),*]
        }
    };
}

/// Makes statuses usable without their type's name.
macro_rules! named {
    ($type:ident: $($name:ident = $status:ident),* $(,)?) => {
        $(const $name: $type = $type::$status;)*
    };
}

mod bench;
mod captures;
mod compiling;
mod copies;
mod devices;
mod graphs;
mod memory;
mod modules;
mod streams;

use std::fmt::Debug;

use hip_safe::{Backend, Device};
use hip_sys::{hipError_t, hipGetLastError, hipRuntimeGetVersion};
use hiptensor_test_util::harness::Test;

use crate::support::made;
use bench::Bench;

named! { hipError_t:
    SUCCESS = hipSuccess,
    INVALID_VALUE = hipErrorInvalidValue,
    INVALID_DEVICE = hipErrorInvalidDevice,
    INVALID_HANDLE = hipErrorInvalidHandle,
    ILLEGAL_STATE = hipErrorIllegalState,
}

enum Needs {
    TwoDevices,
    /// NVIDIA's driver follows a handle that was destroyed.
    CheckedHandles,
    /// The tests or the source of HIP 7.15 give this status. HIP 7.2 lets the call succeed, or crashes.
    LaterChecks,
}

impl Needs {
    fn lack(&self) -> Option<String> {
        let (is_lacking, reason) = match self {
            Self::TwoDevices => (Device::new(1).is_err(), "it needs two devices"),
            Self::CheckedHandles => (
                matches!(hip_safe::backend(), Ok(Backend::Cuda)),
                "CUDA does not check a destroyed handle",
            ),
            Self::LaterChecks => (is_amd_before(7, 15), "older runtimes lack this check"),
        };
        is_lacking.then(|| reason.to_owned())
    }
}

fn is_amd_before(major: i32, minor: i32) -> bool {
    let version: i32 = made!(hipRuntimeGetVersion());
    matches!(hip_safe::backend(), Ok(Backend::Amd))
        && version < major * 10_000_000 + minor * 100_000
}

fn row<S: Debug + PartialEq + Send + 'static>(
    name: &str,
    needs: &'static [Needs],
    expected: S,
    call: fn(&Bench) -> S,
) -> Test {
    let test = crate::alone(name, move |_| {
        let status = call(Bench::get());
        let _ = unsafe { hipGetLastError() };
        if status != expected {
            return Err(format!("it gave {status:?}, not {expected:?}").into());
        }
        Ok(())
    });
    test.ignore_if(|_| needs.iter().find_map(Needs::lack))
        .ignore_if(|_| is_amd_before(7, 2).then(|| "these statuses are HIP 7.2's".to_owned()))
}

pub fn tests() -> impl Iterator<Item = Test> {
    let tables = [
        ("captures", captures::rows()),
        ("compiling", compiling::rows()),
        ("copies", copies::rows()),
        ("devices", devices::rows()),
        ("graphs", graphs::rows()),
        ("memory", memory::rows()),
        ("modules", modules::rows()),
        ("streams", streams::rows()),
    ];
    tables.into_iter().flat_map(|(table, rows)| {
        (rows.into_iter()).map(move |row| row.in_module(table).in_module("statuses"))
    })
}
