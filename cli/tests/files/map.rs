use std::fs;
use std::io::Cursor;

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
    hiprs(&folder, "compare a a --map ./a").says(2, "would be overwritten");
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), file);
}
