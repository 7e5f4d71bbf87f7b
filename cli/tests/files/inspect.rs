use std::fs;
use std::process::Command;

use amdgpu_abi::{Envelope, Kernel};

use crate::{folder_with, hiprs};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../amdgpu-abi/tests/fixtures");

#[test]
fn each_kind_of_file_lists_its_kernels() {
    hiprs(FIXTURES, "inspect new_triple.hsaco")
        .says(0, "gfx942 (Cdna3)")
        .says(0, "  bump\n");
    hiprs(FIXTURES, "inspect no_target.co").says(0, "gfx942 (Cdna3)");
    hiprs(FIXTURES, "inspect compressed.hipfb").says(0, "occupancy: ");
    let found = hiprs(FIXTURES, "inspect --json two_bundles_in_a_library.so").json(0);
    let entries = found["entries"].as_array().unwrap();
    let names: Vec<_> = entries
        .iter()
        .filter_map(|it| it["kernels"][0]["name"].as_str())
        .collect();
    assert!(
        ["from_a", "from_b"]
            .iter()
            .all(|it| names.iter().any(|name| name.contains(it))),
        "{found}"
    );
}

#[test]
fn a_target_leaves_out_the_others() {
    hiprs(FIXTURES, "inspect new_triple.hsaco -t gfx942").says(0, "bump");
    hiprs(FIXTURES, "inspect compressed.hipfb -t gfx600").says(2, "has no code for gfx600");
}

#[test]
fn names_are_demangled_and_escaped() {
    let kernels = ["_Z5scaleIfEvPT_", "f", "\x1b]0;\n"].map(|name| Kernel::new(name, Vec::new()));
    let folder = folder_with(&[("code", &Envelope::write("cpu\r", &kernels, b""))]);
    let expected =
        "cpu\\r\n  _Z5scaleIfEvPT_\n    C++: void scale<float>(float*)\n  f\n  \\u{1b}]0;\\n\n";
    assert_eq!(hiprs(&folder, "inspect code").out, expected);
}

#[test]
fn another_kind_of_file_is_refused_by_its_start() {
    hiprs(FIXTURES, "inspect kernels.hip").says(2, "kernels.hip: it is no code object");
    hiprs(FIXTURES, "inspect /dev/zero").says(2, "it is no code object");
    hiprs(FIXTURES, "inspect absent").says(2, "absent: ");
}

#[test]
fn a_static_library_lists_the_kernels_of_its_members() {
    let folder = folder_with(&[("notes.txt", b"odd")]);
    let members =
        ["two_bundles_in_a_library.so", "plain.hipfb"].map(|name| format!("{FIXTURES}/{name}"));
    let archive = |flags: &str, name: &str, members: &[String]| {
        let mut ar = Command::new("ar");
        ar.args([flags, name, "notes.txt"]).args(members);
        assert!(ar.current_dir(&folder).status().unwrap().success());
        hiprs(&folder, &format!("inspect {name}"))
    };
    let listed = archive("rc", "whole.a", &members);
    listed
        .says(0, "from_a")
        .says(0, "from_b")
        .says(0, "  scale\n");
    archive("rc", "none.a", &[]).says(2, "a static library, and no member has");
    archive("rcT", "thin.a", &members).says(2, "thin archive");

    let whole = fs::read(folder.path().join("whole.a")).unwrap();
    fs::write(folder.path().join("cut.a"), &whole[..whole.len() - 100]).unwrap();
    hiprs(&folder, "inspect cut.a").says(2, "static library is cut short");
}
