//! Versions, damaged installs and runtimes that are already loaded, on mock libraries.

// A linked probe cannot start without the real runtime.
#![cfg(not(feature = "link"))]

use std::fs;

use hip_sys::{BINDINGS, Version};

use crate::support::{Mock, assert_mentions, lines, probe};

fn text(path: &std::path::Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn a_matching_runtime_is_called() {
    let mock = Mock::complete();
    let loaded = format!("loaded {} {}", BINDINGS.version, text(&mock.runtime()));
    assert_eq!(
        mock.probe(&["count", "load", "api-version", "refused"]),
        ["hipSuccess 3", &loaded, "hipSuccess", ""]
    );
    assert_eq!(
        mock.probe(&["hiprtc-version", "processors"]),
        ["HIPRTC_SUCCESS 9", "gfx942 gfx11-generic"]
    );
}

#[test]
fn a_missing_function_is_a_status() {
    let steps = [
        "malloc=1",
        "available=hipMalloc",
        "available=hipGetDeviceCount",
        "available=nonsense",
        "error-name",
    ];
    let expected = [
        "hipErrorNotSupported",
        "false",
        "true",
        "false",
        "\"the HIP runtime lacks this function\"",
    ];
    assert_eq!(Mock::with_runtime(BINDINGS.version).probe(&steps), expected);
}

#[test]
fn only_compatible_versions_load() {
    let built = BINDINGS.version;
    for (major, minor) in [
        (4, 5),
        (5, 2),
        (5, 7),
        (6, 0),
        (6, 4),
        (7, 0),
        (7, 15),
        (8, 0),
    ] {
        let version = Version::new(major, minor, 77);
        let compatible = match built.major {
            5 => (major, minor) == (5, built.minor),
            6 | 7 => major == 6 || major == 7,
            later => major == later,
        };
        let output = Mock::with_runtime(version).probe(&["load", "count"]);
        if compatible {
            assert_eq!(output[1], "hipSuccess 3", "{version}");
        } else {
            assert_mentions(
                &output[0],
                &["VersionMismatch", &built.to_string(), &version.to_string()],
            );
            assert_eq!(output[1], "hipErrorInsufficientDriver 0");
        }
    }
}

#[test]
#[cfg_attr(
    any(not(hip_at_least = "6.0"), hip_at_least = "8.0"),
    ignore = "only HIP 6 and 7 run on each other"
)]
fn the_other_major_loses_only_the_functions_that_differ() {
    let other = if BINDINGS.version.major == 6 { 7 } else { 6 };
    let steps = [
        "count",
        "api-version",
        "available=hipCtxGetApiVersion",
        "refused",
    ];
    // The second takes a pointer to a union that grew.
    let refused = "hipCtxGetApiVersion hipGraphKernelNodeSetAttribute";
    let output = Mock::with_runtime(Version::new(other, 1, 0)).probe(&steps);
    assert_eq!(
        output,
        ["hipSuccess 3", "hipErrorNotSupported", "false", refused]
    );
}

#[test]
#[cfg_attr(system_rocm, ignore = "this machine has a ROCm that is always found")]
fn without_rocm_the_error_lists_the_places_tried() {
    let output = lines(&mut probe(&[
        "load",
        "load-hiprtc",
        "count",
        "hiprtc-version",
        "error-name",
    ]));
    assert_mentions(&output[0], &["NotFound", "ROCM_PATH", "/opt/rocm", "/usr"]);
    assert_eq!(output[1], output[0]);
    let calls = [
        "hipErrorInsufficientDriver 0",
        "HIPRTC_ERROR_INTERNAL_ERROR 0",
        "\"the HIP runtime could not be loaded\"",
    ];
    assert_eq!(output[2..], calls);
}

#[test]
fn a_wrong_path_never_falls_back_to_another_install() {
    let (good, empty) = (Mock::with_runtime(BINDINGS.version), Mock::empty());
    let mut command = probe(&["load", "runtimes"]);
    command.env("LD_LIBRARY_PATH", good.library(""));
    assert_mentions(&lines(&mut command)[0], &["loaded", text(good.root())]);
    let output = lines(command.env("ROCM_PATH", empty.root()));
    assert_mentions(
        &output[0],
        &["BadPath", "ROCM_PATH", text(&empty.root().join("lib64"))],
    );
    assert_eq!(output[1], "0");
}

#[test]
fn a_runtime_that_is_already_loaded_is_the_only_one() {
    let (host, named) = (Mock::complete(), Mock::complete());
    let output = named.probe(&[
        &format!("dlopen={}", text(&host.runtime())),
        "load",
        "load-hiprtc",
        "count",
        "runtimes",
    ]);
    assert_mentions(&output[1], &["adopted", text(&host.runtime())]);
    assert_mentions(
        &output[2],
        &[
            text(&host.library("libhiprtc")),
            text(&host.library("libamd_comgr")),
        ],
    );
    assert_eq!(output[3..], ["hipSuccess 3", "1"]);
}

#[test]
fn a_loaded_runtime_of_the_wrong_version_is_refused_and_not_doubled() {
    let host = Mock::empty();
    let old = host.add_runtime(Version::new(4, 5, 0), &[]);
    let output = Mock::with_runtime(BINDINGS.version).probe(&[
        &format!("dlopen={}", text(&old)),
        "load",
        "runtimes",
    ]);
    assert_mentions(&output[1], &["VersionMismatch", "4.5.0"]);
    assert_eq!(output[2], "1");
}

#[test]
fn a_runtime_cut_at_any_length_is_an_error_or_whole() {
    let mock = Mock::with_runtime(BINDINGS.version);
    let whole = fs::read(mock.runtime()).unwrap();
    let mut refused = 0;
    for length in [0, 3, 63, 64]
        .into_iter()
        .chain((200..whole.len()).step_by(509))
    {
        fs::write(mock.runtime(), &whole[..length]).unwrap();
        let output = mock.probe(&["load", "count"]);
        // The end of the file holds only what the loader never maps.
        if output[1] != "hipSuccess 3" {
            assert_mentions(
                &output[0],
                &["Unloadable", "truncated", text(&mock.runtime())],
            );
            refused += 1;
        }
    }
    assert!(refused > 10);
}

#[test]
fn a_file_that_is_no_runtime_is_named() {
    let mock = Mock::with_runtime(BINDINGS.version);
    let runtime = mock.runtime();
    let assert_refused = |reason| {
        assert_mentions(
            &mock.probe(&["load"])[0],
            &["Unloadable", text(&runtime), reason],
        )
    };

    let mut bytes = fs::read(&runtime).unwrap();
    bytes[2048..].fill(0);
    fs::write(&runtime, bytes).unwrap();
    assert_refused("corrupt");

    fs::write(&runtime, "not a library\n".repeat(100)).unwrap();
    assert_refused("ELF");

    fs::rename(mock.add("libother.so", &["-DHSA"]), &runtime).unwrap();
    assert_refused("lacks the function hipRuntimeGetVersion");

    fs::remove_file(&runtime).unwrap();
    std::os::unix::fs::symlink("libamdhip64.so.gone", &runtime).unwrap();
    assert_refused("libamdhip64.so.gone, which is missing");

    fs::remove_file(&runtime).unwrap();
    fs::create_dir(&runtime).unwrap();
    assert_refused("not a regular file");
}

#[test]
fn a_dependency_is_found_beside_the_runtime_and_named_if_damaged() {
    let mock = Mock::empty();
    // Not the real name, which the machine might supply.
    let hsa = mock.add("libhsa-mock.so.1", &["-DHSA"]);
    mock.add_runtime(BINDINGS.version, &["-DNEEDS_HSA", text(&hsa)]);
    assert_eq!(mock.probe(&["count"]), ["hipSuccess 3"]);

    fs::write(&hsa, &fs::read(&hsa).unwrap()[..2000]).unwrap();
    assert_mentions(
        &mock.probe(&["load"])[0],
        &["Unloadable", text(&hsa), "truncated"],
    );

    mock.add("libhsa-mock.so.1", &["-DCOMGR"]);
    assert_mentions(&mock.probe(&["load"])[0], &["Unloadable", "hsa_init"]);

    fs::remove_file(&hsa).unwrap();
    assert_mentions(
        &mock.probe(&["load"])[0],
        &["Unloadable", "libhsa-mock.so.1"],
    );
}

#[test]
fn headers_without_a_runtime_are_incomplete() {
    let mock = Mock::empty();
    fs::create_dir_all(mock.root().join("include/hip")).unwrap();
    fs::write(mock.root().join("include/hip/hip_runtime_api.h"), "").unwrap();
    assert_mentions(
        &mock.probe(&["load"])[0],
        &[
            "Incomplete",
            "libamdhip64.so",
            text(&mock.root().join("lib")),
        ],
    );
}

#[test]
#[cfg_attr(system_rocm, ignore = "this machine's own comgr would be found")]
fn a_missing_compiler_piece_is_named_and_spares_the_runtime() {
    let mock = Mock::with_runtime(BINDINGS.version);
    let assert_refused = |parts: &[&str]| {
        let output = mock.probe(&["load-hiprtc", "hiprtc-version", "count"]);
        assert_mentions(
            &output[0],
            &[parts, &[text(&mock.root().join("lib"))]].concat(),
        );
        assert_eq!(
            output[1..],
            ["HIPRTC_ERROR_INTERNAL_ERROR 0", "hipSuccess 3"]
        );
    };
    assert_refused(&["Incomplete", "libhiprtc.so"]);
    mock.add("libhiprtc.so.4", &["-DHIPRTC"]);
    assert_refused(&["VersionMismatch", "libhiprtc.so.4"]);
    mock.add_hiprtc();
    assert_refused(&["Incomplete", "libamd_comgr.so.3"]);
    mock.add("libamd_comgr.so.2", &["-DCOMGR"]);
    assert_refused(&["Incomplete", "libamd_comgr.so.3"]);
    fs::write(mock.library("libamd_comgr.so.3"), "").unwrap();
    assert_refused(&["Unloadable", "libamd_comgr.so.3", "truncated"]);
}

#[test]
fn hiprtc_may_live_inside_the_runtime() {
    let mock = Mock::empty();
    let runtime = mock.add_runtime(BINDINGS.version, &["-DHIPRTC"]);
    let comgr = mock.add("libamd_comgr.so.3", &["-DCOMGR"]);
    mock.add("libamd_comgr.so.4", &["-DCOMGR"]);
    let files = format!("{:?}", [runtime, comgr]);
    assert_eq!(
        mock.probe(&["load-hiprtc", "hiprtc-version"]),
        [&files, "HIPRTC_SUCCESS 9"]
    );
}
