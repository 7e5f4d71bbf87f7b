//! `HIP_TRACE`.

// A linked probe cannot start without the real runtime.
#![cfg(not(feature = "link"))]

use crate::support::{Mock, assert_mentions, probe, run};

/// The lines on standard error, with durations cut off and the addresses of outputs shortened to `&`.
fn trace(setting: &str, steps: &[&str]) -> Vec<String> {
    let stderr = run(probe(&[&["install"], steps].concat()).env("HIP_TRACE", setting)).1;
    stderr.lines().map(steady).collect()
}

fn steady(line: &str) -> String {
    let Some((call, duration)) = line.rsplit_once(" (") else {
        return line.to_owned();
    };
    assert!(
        duration.starts_with(|c: char| c.is_ascii_digit()) && duration.ends_with("s)"),
        "{line}"
    );
    let after_address = |piece: &str| {
        piece
            .trim_start_matches(|c: char| c.is_ascii_hexdigit())
            .to_owned()
    };
    let mut pieces = call.split("=0x");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + "=&" + &after_address(piece))
}

#[test]
fn calls_show_arguments_results_and_what_they_wrote() {
    let expected = [
        "hipMalloc(ptr=&->0xabc000, size=4096) = hipSuccess",
        "hipMalloc(ptr=&, size=5000) = hipErrorOutOfMemory",
        "hiprtcVersion(major=&->42, minor=&->0) = HIPRTC_SUCCESS",
        "hipGetDeviceProperties(prop=&, deviceId=0) = hipErrorInvalidDevice",
        "hipCtxGetApiVersion(ctx=nullptr, apiVersion=nullptr) = hipErrorNotSupported",
        "hipGetErrorName(hip_error=hipSuccess) = \"the HIP runtime lacks this function\"",
    ];
    let steps = [
        "malloc=4096",
        "malloc=5000",
        "hiprtc-version",
        "properties",
        "api-version",
        "error-name",
    ];
    assert_eq!(trace("1", &steps), expected);
}

#[test]
fn calls_to_a_library_are_traced_too() {
    let mock = Mock::complete();
    let stderr = run(probe(&["count"])
        .env("ROCM_PATH", mock.root())
        .env("HIP_TRACE", "1"))
    .1;
    assert_eq!(
        steady(stderr.trim_end()),
        "hipGetDeviceCount(count=&->3) = hipSuccess"
    );
}

#[test]
fn a_string_stays_on_one_short_line() {
    let long = format!("module={}", "x".repeat(5000));
    let expected = [
        r#"hipModuleLoad(module=&, fname="a\n\t\"b\"\xc3\xa9") = hipErrorFileNotFound"#.to_owned(),
        format!(
            "hipModuleLoad(module=&, fname=\"{}\"...) = hipErrorFileNotFound",
            "x".repeat(80)
        ),
    ];
    assert_eq!(trace("1", &["module=a\n\t\"b\"é", &long]), expected);
}

#[test]
fn the_setting_filters_by_name() {
    let steps = ["count", "malloc=5000"];
    assert!(trace("0", &steps).is_empty());
    assert_eq!(run(&mut probe(&["install", "count"])).1, "");
    assert_eq!(
        trace("hipMal*", &steps),
        ["hipMalloc(ptr=&, size=5000) = hipErrorOutOfMemory"]
    );
    assert_eq!(
        trace("-hipMalloc", &steps),
        ["hipGetDeviceCount(count=&->42) = hipSuccess"]
    );
}

#[test]
fn a_subscriber_takes_the_place_of_standard_error() {
    let (stdout, stderr) =
        run(probe(&["install", "subscribe", "malloc=5000"]).env("HIP_TRACE", "1"));
    let fields = [
        "message=hipMalloc(",
        "function=\"hipMalloc\"",
        "size=5000",
        "result=\"hipErrorOutOfMemory\"",
        "duration_ns=",
    ];
    assert_mentions(
        stdout
            .lines()
            .find(|line| line.starts_with("event hip_sys::trace"))
            .unwrap(),
        &fields,
    );
    assert_eq!(stderr, "");
}

#[test]
fn calls_of_another_process_are_filtered_like_its_own() {
    let calls = "replay=first\tx=1\tok\t5\nnot a call\nsecond\t\tok\t7";
    assert_eq!(trace("1", &[calls]), ["first(x=1) = ok", "second() = ok"]);
    assert_eq!(trace("-first", &[calls]), ["second() = ok"]);
}
