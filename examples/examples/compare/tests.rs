//! The files in `samples` were saved by NumPy, through `samples/make.py`.

use super::*;

fn sample(name: &str) -> String {
    format!(
        "{}/examples/compare/samples/{name}.npy",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn outcome(result: &str, reference: &str, flags: &[&str]) -> Result<Report, String> {
    run(&Options::parse_from(
        [&["compare", result, reference], flags].concat(),
    ))
}

#[test]
fn orders_byte_orders_and_precisions_do_not_matter() {
    let pairs = [
        ("f16", "f32"),
        ("f64_fortran_big", "f32"),
        ("f32", "f64_fortran_big"),
        ("bf16_as_int16", "f32"),
        ("complex64_big", "complex128_fortran"),
        ("int64_big", "int64"),
    ];
    for (result, reference) in pairs {
        let report = outcome(&sample(result), &sample(reference), &["--exact", "--bf16"]).unwrap();
        assert_eq!(
            (report.passed(), report.compared()),
            (true, 6),
            "{result}: {report}"
        );
    }
}

#[test]
fn a_mismatch_has_numpys_coordinates() {
    for result in ["f32", "f64_fortran_big"] {
        let report = outcome(&sample(result), &sample("f32_wrong"), &[]).unwrap();
        assert_eq!(report.mismatches(), 1);
        assert_eq!(report.worst().unwrap().coordinates, Some(vec![0, 2]));
    }
    assert!(
        outcome(&sample("f32"), &sample("f32_wrong"), &["--atol", "1"])
            .unwrap()
            .passed()
    );
}

#[test]
fn unlike_arrays_are_errors() {
    let error = |name| outcome(&sample(name), &sample("f32"), &[]).unwrap_err();
    assert_eq!(error("int64"), "cannot compare i64 with f32");
    assert_eq!(
        error("scalar"),
        "the result has lengths [] but the reference has [2, 3]"
    );
    assert!(error("absent").contains("absent.npy: "));
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let good = std::fs::read(sample("f32")).unwrap();
    let with_header = |descr: &str, shape: &str| {
        let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n");
        [
            &good[..8],
            &(text.len() as u16).to_le_bytes(),
            text.as_bytes(),
        ]
        .concat()
    };
    let cases = [
        (Vec::new(), "not a .npy file"),
        (b"PK\x03\x04".to_vec(), "zip archive"),
        (good[..9].to_vec(), "ends inside its header"),
        (good[..40].to_vec(), "cut short"),
        (
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(),
            "4294967295 bytes",
        ),
        (
            good[..good.len() - 1].to_vec(),
            "claims 24 bytes of data, but the file holds 23",
        ),
        (
            with_header("'<f4'", "(1000000000000,)"),
            "claims 4000000000000 bytes",
        ),
        (
            with_header("'<f4'", "(4294967296, 4294967296)"),
            "overflows",
        ),
        (with_header("'|O'", "()"), "\"|O\" is not supported"),
        (with_header("'<V2'", "()"), "--bf16"),
        (with_header("[('x', '<f4')]", "()"), "structured"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    for (bytes, cause) in cases {
        std::fs::write(path, bytes).unwrap();
        let error = outcome(&sample("f32"), path, &[]).unwrap_err();
        assert!(error.starts_with(path) && error.contains(cause), "{error}");
    }
}
