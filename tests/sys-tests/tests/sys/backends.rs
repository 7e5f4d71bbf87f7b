//! A process takes its functions from one source.

// A linked probe cannot start without the real runtime.
#![cfg(not(feature = "link"))]

use crate::support::{Mock, lines, probe};

#[test]
fn a_back_end_supplies_every_function_or_none() {
    let steps = [
        "install",
        "count",
        "hiprtc-version",
        "properties",
        "api-version",
        "runtimes",
    ];
    let expected = [
        "installed",
        "hipSuccess 42",
        "HIPRTC_SUCCESS 42",
        "hipErrorInvalidDevice",
        "hipErrorNotSupported",
        "0",
    ];
    assert_eq!(Mock::complete().probe(&steps), expected);
    let steps = [
        "install",
        "available=hipGetDeviceProperties",
        "available=hiprtcVersion",
        "available=hipFree",
    ];
    assert_eq!(
        lines(&mut probe(&steps)),
        ["installed", "true", "true", "false"]
    );
}

#[test]
fn the_first_choice_stands() {
    let mock = Mock::complete();
    let taken = "this process already uses the stand-in back end";
    assert_eq!(
        mock.probe(&["install", "install", "install=empty"]),
        ["installed", "installed", taken]
    );
    for call in ["count", "hiprtc-version"] {
        assert_eq!(
            mock.probe(&[call, "install"])[1],
            "this process already uses the amd back end"
        );
    }
}

#[test]
fn loading_asking_and_failing_choose_nothing() {
    let output = Mock::complete().probe(&[
        "load",
        "load-hiprtc",
        "available=hipGetDeviceCount",
        "install",
        "count",
    ]);
    assert_eq!(output[2..], ["true", "installed", "hipSuccess 42"]);
    let output = Mock::empty().probe(&["count", "install", "count"]);
    assert_eq!(
        output,
        ["hipErrorInsufficientDriver 0", "installed", "hipSuccess 42"]
    );
}

#[test]
fn naming_another_back_end_keeps_calls_from_amd() {
    let mock = Mock::complete();
    let with = |name| {
        lines(
            probe(&["count", "install"])
                .env("ROCM_PATH", mock.root())
                .env("HIP_BACKEND", name),
        )
    };
    assert_eq!(with("cpu"), ["hipErrorNotInitialized 0", "installed"]);
    assert_eq!(with(" AMD ")[0], "hipSuccess 3");
}
