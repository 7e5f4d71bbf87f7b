use hiptensor_test_util::{Comparison, TensorDescriptor, Tolerance, bf16};
use serde_json::json;
use zip::CompressionMethod::{Deflated, Stored};

use crate::{SAMPLES, folder_with, hiprs, npy, npz};

#[test]
fn orders_byte_orders_and_precisions_do_not_matter() {
    for files in [
        "f16.npy f32.npy",
        "f64_fortran_big.npy f32.npy",
        "f32.npy f64_fortran_big.npy",
        "bf16_as_int16.npy f32.npy --bf16",
        "complex64_big.npy complex128_fortran.npy",
        "int64_big.npy int64.npy",
        "f32.npy every_type.safetensors --tensor bfloat16",
    ] {
        hiprs(SAMPLES, &format!("compare --exact {files}")).says(0, "passed: 0 of 6 elements");
    }
}

#[test]
fn every_type_has_the_values_that_numpy_gives_it() {
    let against_widest = |arguments: &str| {
        hiprs(
            SAMPLES,
            &format!("compare --exact {arguments} widest_fortran.npz"),
        )
    };
    against_widest("--ignore-missing every_type.safetensors")
        .says(0, "18 of 20 tensors agree, 2 in only one");
    against_widest("--fp8 e4m3fn every_type.npz").says(1, "18 of 20 tensors agree, 2 different");
    for form in ["e4m3fn", "e4m3fnuz", "e5m2fnuz"] {
        let arguments = format!("--fp8 {form},e5m2 --tensor float8_{form} every_type.npz");
        against_widest(&arguments).says(0, &format!("f8{form} against f64"));
    }
    let unnamed = against_widest("every_type.npz");
    assert!(
        unnamed
            .says(2, "--fp8 e4m3fn")
            .out
            .contains("17 of 20 tensors agree, 3 not compared")
    );
}

#[test]
fn a_mismatch_has_numpys_coordinates() {
    for result in ["f32.npy", "f64_fortran_big.npy"] {
        let found = hiprs(SAMPLES, &format!("compare --json {result} f32_wrong.npy")).json(1);
        assert_eq!(found["tensors"][0]["mismatches"], 1);
        assert_eq!(found["tensors"][0]["worst"]["coordinates"], json!([0, 2]));
    }
    hiprs(SAMPLES, "compare f32.npy f32_wrong.npy --atol 1").says(0, "passed");
    hiprs(SAMPLES, "compare f32.npy f32_wrong.npy --torch").says(1, "as in torch");
}

#[test]
fn unlike_tensors_and_bad_options_are_named() {
    for (arguments, cause) in [
        ("int64.npy f32.npy", "cannot compare i64 with f32"),
        (
            "scalar.npy f32.npy",
            "lengths [] but the reference has [2, 3]",
        ),
        ("absent.npy f32.npy", "absent.npy: "),
        (". f32.npy", "not a regular file"),
        ("f32.npy every_type.npz", "choose one with --tensor"),
        (
            "every_type.npz every_type.npz --tensor x",
            "neither file has a tensor called \"x\"",
        ),
        ("f32.npy f32.npy --ulps -1", "not negative"),
    ] {
        hiprs(SAMPLES, &format!("compare {arguments}")).says(2, cause);
    }
    let found = hiprs(SAMPLES, "compare --json int64.npy f32.npy").json(2);
    assert_eq!(found, json!({ "error": "cannot compare i64 with f32" }));
    let found = hiprs(SAMPLES, "compare --json a b --atol inf").json(2);
    assert!(found["error"].to_string().contains("--atol"));
}

#[test]
fn integers_compare_by_value_whatever_their_bits() {
    let folder = folder_with(&[
        ("i8", &npy("i1", false, &[2], &[-1i8, 7])),
        ("u8", &npy("u1", false, &[2], &[255u8, 7])),
        ("i64", &npy("i8", false, &[2], &[-1i64, 7])),
        ("u64", &npy("u8", false, &[2], &[u64::MAX, 7])),
    ]);
    hiprs(&folder, "compare i8 i64").says(0, "i8 against i64");
    hiprs(&folder, "compare i8 u8").says(1, "is -1, expected 255");
    hiprs(&folder, "compare i64 u64").says(1, "is -1, expected 18446744073709551615");
    hiprs(&folder, "compare u64 i8 --ulps 1e19 --inexact-integers").says(1, "1 of 2 elements");
}

#[test]
fn a_limit_leaves_integers_exact_unless_asked() {
    let archive = |logit: f32, ids: [i64; 2]| {
        let (logits, ids) = (
            npy("f4", false, &[], &[logit]),
            npy("i8", false, &[2], &ids),
        );
        npz(Stored, &[("logits.npy", &logits), ("ids.npy", &ids)])
    };
    let folder = folder_with(&[
        ("a", &archive(1.000_1, [504, 6376])),
        ("b", &archive(1.0, [505, 6375])),
    ]);
    for limit in ["--rtol 1e-2", "--atol 1", "--tolerance 1e-2", "--ulps 1000"] {
        hiprs(&folder, &format!("compare a b {limit}"))
            .says(1, "ids: FAILED: 2 of 2")
            .says(1, "use --inexact-integers")
            .says(1, "logits: passed");
        hiprs(&folder, &format!("compare a b {limit} --inexact-integers"))
            .says(0, "2 of 2 tensors");
    }
}

#[test]
fn the_real_difference_is_shown_beside_the_error() {
    let archive = |x: f32, z: [f32; 2], id: u64| {
        let x = npy("f4", false, &[], &[x]);
        let (z, id) = (npy("c8", false, &[], &z), npy("u8", false, &[], &[id]));
        npz(Stored, &[("x.npy", &x), ("z.npy", &z), ("id.npy", &id)])
    };
    let folder = folder_with(&[
        ("a", &archive(8.25, [4.0, 5.0], u64::MAX)),
        ("b", &archive(8.0, [1.0, 1.0], u64::MAX - 1)),
    ]);
    hiprs(&folder, "compare a b --atol 0.5")
        .says(
            1,
            "largest error 5.00e-1 of the limit, where |a - b| is 2.50e-1",
        )
        .says(1, "|a - b| of the worst is 5.00e0");
    let found = hiprs(&folder, "compare a b --atol 0.5 --json").json(1);
    let differences = [0, 1, 2].map(|at| found["tensors"][at]["worst"]["difference"].as_f64());
    assert_eq!(differences, [1.0, 0.25, 5.0].map(Some));
}

#[test]
fn the_default_follows_the_data_and_hiptensors_has_a_flag() {
    let archive = |small: f32, near: f32| {
        // The sum of the last overflows, so that it is read again.
        let members = [
            npy("f4", false, &[2], &[small; 2]),
            npy("f4", false, &[], &[near]),
            npy("f8", false, &[3], &[1e308; 3]),
        ];
        npz(
            Deflated,
            &[
                ("small.npy", &members[0]),
                ("near.npy", &members[1]),
                ("huge.npy", &members[2]),
            ],
        )
    };
    let folder = folder_with(&[
        ("a", &archive(0.0, 1f32.next_up())),
        ("b", &archive(2f32.powi(-20), 1.0)),
    ]);
    hiprs(&folder, "compare a b")
        .says(1, "small: FAILED: 2 of 2")
        .says(
            1,
            "near: passed; f32 against f32, largest |a - b| is 1.19e-7",
        )
        .says(1, "huge: passed; f64 against f64, equal");
    hiprs(&folder, "compare a b --hiptensor").says(0, "small: passed, but zeros would too");
    hiprs(&folder, "compare a b --hiptensor --torch").says(2, "cannot be used with");
    let found = hiprs(&folder, "compare a b --json --tensor small").json(1);
    let [limit, difference] =
        ["tolerance", "largest_difference"].map(|key| found["tensors"][0][key].as_f64().unwrap());
    assert_eq!(
        [limit as f32, difference as f32],
        [1e-5 * 2f32.powi(-20), 2f32.powi(-20)]
    );
}

#[test]
fn names_match_and_reach_the_terminal_escaped() {
    let (one, odd) = (npy("f4", false, &[], &[1f32]), "\x1b[2J\u{9b}\n\u{202e}é");
    let folder = folder_with(&[
        (
            "a",
            &npz(Stored, &[("x.npy", &one), (&format!("{odd}.npy"), &one)]),
        ),
        (
            "b",
            &npz(
                Deflated,
                &[
                    ("y.npy", &one),
                    ("x.npy", &one),
                    ("__MACOSX/._x.npy", b""),
                    ("notes.json", b"{}"),
                ],
            ),
        ),
        ("none", &npz(Stored, &[])),
    ]);
    let text = hiprs(&folder, "compare a b");
    text.says(1, "x: passed")
        .says(1, "y: only in the reference");
    text.says(1, r"\u{1b}[2J\u{9b}\n\u{202e}é: only in the result");
    let json = hiprs(&folder, "compare a b --json --ignore-missing");
    assert!(
        json.out
            .bytes()
            .all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte))
    );
    assert_eq!(json.json(0)["only_in_result"], json!([odd]));
    hiprs(&folder, "compare a none --ignore-missing").says(2, "no tensor in common");
    hiprs(&folder, "compare none none").says(2, "no tensor in common");
}

/// Large enough for several blocks and threads.
#[test]
fn pieces_give_the_report_of_the_whole() {
    let (shape, mut random) = ([1100, 3, 350], fastrand::Rng::with_seed(1));
    let [c_order, fortran] = [
        TensorDescriptor::row_major(&shape),
        TensorDescriptor::new(&shape),
    ]
    .map(Result::unwrap);
    let count = c_order.element_count();
    let mut result: Vec<_> = (0..count)
        .map(|_| bf16::from_f32(random.f32() * 8.0))
        .collect();
    let in_c: Vec<_> = result.iter().map(|it| it.to_f32()).collect();
    let in_fortran: Vec<_> = (0..count)
        .map(|at| in_c[at % 1100 * 1050 + at / 1100 % 3 * 350 + at / 3300])
        .collect();
    for _ in 0..20 {
        result[random.usize(..count)] += bf16::from_f32(random.f32() * 9.0);
    }
    let [whole, by_default] = [Tolerance::Torch, Tolerance::Default].map(|tolerance| {
        let how = Comparison::new(tolerance).tensors(&c_order, &fortran);
        how.on_host(&result, &in_fortran).unwrap()
    });
    assert!(whole.mismatches() > 10 && by_default.mismatches() > 10);

    let result = npy("V2", false, &shape, &result);
    let (in_c, in_fortran) = (
        npy("f4", false, &shape, &in_c),
        npy("f4", true, &shape, &in_fortran),
    );
    let folder = folder_with(&[
        ("a", &result),
        ("a.npz", &npz(Stored, &[("x.npy", &result)])),
        ("c", &in_c),
        ("c.npz", &npz(Stored, &[("x.npy", &in_c)])),
        ("f", &in_fortran),
        ("f.npz", &npz(Stored, &[("x.npy", &in_fortran)])),
    ]);
    for files in [
        "a c",
        "a f",
        "a.npz c",
        "a c.npz",
        "a.npz c.npz",
        "a.npz f.npz",
    ] {
        hiprs(&folder, &format!("compare --torch {files}")).says(1, &format!("{whole}\n"));
    }
    hiprs(&folder, "compare a.npz f").says(1, &format!("{by_default}\n"));
}
