//! Tensor files as other tools write them.

use serde_json::json;
use zip::CompressionMethod::{Deflated, Stored};

use crate::{SAMPLES, folder_with, hiprs, npy, npy_header, npz, safetensors};

fn one_tensor(name: &str, dtype: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let info = json!({ "dtype": dtype, "shape": shape, "data_offsets": [0, data.len()] });
    safetensors(&json!({ name: info }).to_string(), data)
}

fn scalar(value: f32) -> Vec<u8> {
    npy("f4", false, &[], &[value])
}

#[test]
fn a_member_is_compared_whatever_its_suffix() {
    for (member, name) in [
        ("Y.NPY", "Y.NPY"),
        ("y", "y"),
        ("x", "x"),
        ("d/y.npy", "d/y"),
    ] {
        let archive = |value| {
            npz(
                Deflated,
                &[("x.npy", &scalar(1.0)), (member, &scalar(value))],
            )
        };
        let folder = folder_with(&[("a", &archive(1.0)), ("b", &archive(2.0))]);
        hiprs(&folder, "compare a a").says(0, "2 of 2 tensors agree");
        hiprs(&folder, "compare a b")
            .says(1, &format!("{name}: FAILED"))
            .says(1, "1 of 2 tensors agree");
    }
}

#[test]
fn a_member_that_is_no_array_is_compared_as_bytes_or_listed() {
    let array = scalar(1.0);
    let with = |name, bytes| npz(Stored, &[("x.npy", &array), (name, bytes)]);
    let folder = folder_with(&[
        ("a", &with("raw.bin", b"12")),
        ("b", &with("raw.bin", b"13")),
        ("c", &with(".DS_Store", b"")),
    ]);
    hiprs(&folder, "compare a b").says(1, "raw.bin: FAILED: 1 of 2");
    let found = hiprs(&folder, "compare a c --json").json(0);
    assert_eq!(found["left_out"], json!(["raw.bin"]));
}

#[test]
fn an_array_of_strings_can_be_left_out() {
    let labels = [npy_header("'<U1'", false, "(1,)"), vec![b'a', 0, 0, 0]].concat();
    let archive = |value| {
        npz(
            Stored,
            &[("x.npy", &scalar(value)), ("labels.npy", &labels)],
        )
    };
    let folder = folder_with(&[("a", &archive(1.0)), ("b", &archive(2.0))]);
    hiprs(&folder, "compare a a").says(2, "--exclude");
    hiprs(&folder, "compare a a --exclude labels").says(0, "labels: left out");
    hiprs(&folder, "compare a b --exclude labels").says(1, "x: FAILED");
    hiprs(&folder, "compare a a --exclude label").says(2, "neither file has");
    hiprs(&folder, "compare a a --exclude labels --exclude x").says(2, "no tensor in common");
}

#[test]
fn python_2s_lengths_are_read() {
    let old = [npy_header("'|u1'", false, "(2L, 1L)"), vec![3, 4]].concat();
    let folder = folder_with(&[
        ("old", &old),
        ("new", &npy("u1", false, &[2, 1], &[3u8, 4])),
    ]);
    hiprs(&folder, "compare old new").says(0, "0 of 2 elements");
}

#[test]
fn plain_void_is_bf16_only_if_the_user_says_so() {
    let void = [npy_header("'|V2'", false, "()"), vec![0x80, 0x3f]].concat();
    let folder = folder_with(&[("void", &void), ("one", &scalar(1.0))]);
    hiprs(&folder, "compare void one").says(2, "--bf16");
    hiprs(&folder, "compare void one --bf16 --exact").says(0, "bf16 against f32");
}

#[test]
fn every_microscaling_code_has_the_value_that_ml_dtypes_gives_it() {
    let against_values = |arguments: &str| {
        hiprs(
            SAMPLES,
            &format!("compare --accept-non-finite {arguments} microscaling_values.npz"),
        )
    };
    against_values("microscaling.safetensors").says(0, "4 of 4 tensors agree");
    for name in [
        "float4_e2m1fn",
        "float6_e2m3fn",
        "float6_e3m2fn",
        "float8_e8m0fnu",
    ] {
        against_values(&format!("--fp8 {name} --tensor {name} microscaling.npz")).says(
            0,
            &format!("{} against f64", name.replace("loat", "").replace('_', "")),
        );
    }
}

#[test]
fn a_wrong_microscaling_code_fails_at_its_place() {
    for (dtype, bits) in [("F4", 4), ("F6_E2M3", 6), ("F6_E3M2", 6), ("F8_E8M0", 8)] {
        // It takes several pieces. The scales are far below any absolute tolerance.
        let mut data = vec![0x11; 40_000 * bits / 8];
        let right = one_tensor("x", dtype, &[400, 100], &data);
        data[39_001 * bits / 8] ^= 1 << (39_001 * bits % 8);
        let wrong = one_tensor("x", dtype, &[400, 100], &data);
        let folder = folder_with(&[("right", &right), ("wrong", &wrong)]);
        for option in ["", "--torch"] {
            let found = hiprs(&folder, &format!("compare wrong right --json {option}")).json(1);
            assert_eq!(found["tensors"][0]["mismatches"], 1);
            assert_eq!(found["tensors"][0]["worst"]["coordinates"], json!([390, 1]));
        }
    }
}

#[test]
fn an_index_stands_for_its_shards() {
    let index = |map| {
        json!({ "meta": {}, "weight_map": map })
            .to_string()
            .into_bytes()
    };
    let whole = |y| {
        let bytes = |value| npy("u1", false, &[1], &[value]);
        npz(Stored, &[("x.npy", &bytes(1u8)), ("y.npy", &bytes(y))])
    };
    let good = index(json!({ "x": "1.safetensors", "y": "2.safetensors" }));
    let folder = folder_with(&[
        ("1.safetensors", &one_tensor("x", "U8", &[1], &[1])),
        ("2.safetensors", &one_tensor("y", "U8", &[1], &[2])),
        ("index", &good),
        ("windows", &["\u{feff}\r\n".as_bytes(), &good].concat()),
        ("absent", &index(json!({ "x": "3.safetensors" }))),
        ("stale", &index(json!({ "y": "1.safetensors" }))),
        ("pickled", &index(json!({ "x": "same" }))),
        ("config", br#"{"layers": 2}"#),
        ("same", &whole(2)),
        ("other", &whole(3)),
    ]);
    let path = folder.path().display();
    hiprs("/", &format!("compare {path}/index {path}/same")).says(0, "2 of 2 tensors agree");
    for (arguments, status, text) in [
        ("windows index", 0, "2 of 2 tensors agree"),
        ("index other", 1, "y: FAILED"),
        ("absent same", 2, "its shard 3.safetensors: No such file"),
        ("stale same", 2, "its shard 1.safetensors lacks \"y\""),
        ("pickled same", 2, "its shard same: not a .safetensors file"),
        ("config same", 2, "missing field `weight_map`"),
        ("index same --map 2.safetensors", 2, "would be overwritten"),
    ] {
        hiprs(&folder, &format!("compare {arguments}")).says(status, text);
    }
}
