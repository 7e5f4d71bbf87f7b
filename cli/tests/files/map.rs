use std::fs::{self, Permissions};
use std::io::Cursor;
use std::os::unix::fs::{PermissionsExt, symlink};

use tempfile::TempDir;

use crate::support::{Ran, command};
use crate::{folder_with, hiprs, npy};

#[test]
fn each_error_is_drawn_in_its_place_in_either_order() {
    let (shape, ones) = ([64, 128], vec![1f32; 64 * 128]);
    let value = |row, column| match (row, column) {
        (63, _) => 5.0,
        (2, 3) => 1.000_001,
        (2, 5) => f32::NAN,
        _ => 1f32,
    };
    let in_c: Vec<_> = (0..ones.len())
        .map(|at| value(at / 128, at % 128))
        .collect();
    let in_fortran: Vec<_> = (0..ones.len()).map(|at| value(at % 64, at / 64)).collect();
    let folder = folder_with(&[
        ("ones", &npy("f4", false, &shape, &ones)),
        ("c", &npy("f4", false, &shape, &in_c)),
        ("f", &npy("f4", true, &shape, &in_fortran)),
    ]);
    let [picture, other] = ["c", "f"].map(|name| {
        hiprs(&folder, &format!("compare {name} ones --map map.png"))
            .says(1, "mode 0 down and mode 1 across");
        fs::read(folder.path().join("map.png")).unwrap()
    });
    assert!(picture == other);

    let mut reader = png::Decoder::new(Cursor::new(picture)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (1024 + 16, 512 + 16));
    let colour = |row: usize, column: usize| {
        &pixels[(8 + 8 * row) * frame.line_size + (8 + 8 * column) * 3..][..3]
    };
    assert_eq!([colour(63, 0), colour(63, 127)], [[150, 0, 20]; 2]);
    assert_eq!([colour(62, 0), colour(2, 4)], [[255; 3]; 2]);
    assert_eq!([colour(2, 3), colour(2, 5)], [[107, 174, 214], [0; 3]]);
}

#[test]
fn an_images_channels_run_across_with_its_columns() {
    let folder = folder_with(&[("a", &npy("u1", false, &[1, 20, 20, 3], &[1u8; 1200]))]);
    hiprs(&folder, "compare a a --map a.png").says(0, "mode 1 down and modes 2 to 3 across");
}

#[test]
fn a_map_that_cannot_be_written_leaves_the_verdict() {
    let folder = folder_with(&[("a", &npy("f4", false, &[], &[1f32]))]);
    let ran = hiprs(&folder, "compare a a --map absent/a.png");
    assert!(
        ran.says(2, "cannot write absent/a.png")
            .out
            .starts_with("passed")
    );
}

#[test]
fn an_input_is_never_overwritten() {
    let file = npy("f4", false, &[], &[1f32]);
    let folder = folder_with(&[("a", &file)]);
    fs::hard_link(folder.path().join("a"), folder.path().join("hard")).unwrap();
    symlink("a", folder.path().join("soft")).unwrap();
    for name in ["./a", "hard", "soft"] {
        hiprs(&folder, &format!("compare a a --map {name}")).says(2, "would be overwritten");
    }
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), file);
}

/// A folder with the tensor `a` and the file `old`.
fn with_earlier_map() -> TempDir {
    folder_with(&[("a", &npy("f4", false, &[], &[1f32])), ("old", b"earlier")])
}

#[test]
fn a_write_that_fails_halfway_leaves_what_was_there() {
    let folder = with_earlier_map();
    let small_files = ["sh", "-c", r#"trap "" XFSZ; ulimit -f 1; exec "$@""#, "sh"];
    for name in ["old", "new"] {
        let arguments = format!("compare a a --map {name}");
        Ran::of(&mut command(&folder, &small_files, &arguments)).says(2, "File too large");
    }
    assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_replaced_file_keeps_its_links_and_permissions() {
    let folder = with_earlier_map();
    let path = |name| folder.path().join(name);
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode();
    fs::set_permissions(path("old"), Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(path("links")).unwrap();
    for (link, target) in [("links/old", "../old"), ("links/dangling", "../new")] {
        symlink(target, path(link)).unwrap();
        hiprs(&folder, &format!("compare a a --map {link}")).says(0, "shows the errors");
        assert!(path(link).is_symlink());
        assert!(fs::read(path(link)).unwrap().starts_with(b"\x89PNG"));
    }
    assert_eq!((mode("old") & 0o777, mode("new")), (0o640, mode("a")));
}

#[test]
fn a_map_can_go_to_a_stream() {
    let folder = with_earlier_map();
    hiprs(&folder, "compare a a --map map.png").says(0, "passed");
    let picture = fs::read(folder.path().join("map.png")).unwrap();

    let piped = command(&folder, &[], "compare a a --map /dev/stdout")
        .output()
        .unwrap();
    assert!(piped.stdout == picture && piped.stderr.starts_with(b"passed"));
    let appending = ["sh", "-c", r#"exec "$@" 3>>old"#, "sh"];
    Ran::of(&mut command(
        &folder,
        &appending,
        "compare a a --map /dev/fd/3",
    ))
    .says(0, "passed");
    assert!(fs::read(folder.path().join("old")).unwrap() == [b"earlier", &picture[..]].concat());
}

#[test]
fn empty_tensors_pass_with_no_map() {
    let folder = folder_with(&[("a", &npy::<f32>("f4", false, &[0, 3], &[]))]);
    hiprs(&folder, "compare a a --map a.png").says(0, "no map was written");
    assert!(!folder.path().join("a.png").exists());
}
