use std::fs;

use zip::CompressionMethod::{Deflated, Stored};

use crate::{SAMPLES, folder_with, hiprs, npy_header, npz, safetensors};

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{SAMPLES}/{name}")).unwrap()
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let (good, archive) = (sample("f32.npy"), sample("every_type.npz"));
    let header = |descr, shape| npy_header(descr, false, shape);
    let huge = header("'<f4'", "(1000000000000,)");
    let mut flipped = npz(Stored, &[("x.npy", &good)]);
    let data = flipped
        .windows(good.len())
        .position(|it| it == good)
        .unwrap();
    flipped[data + good.len() - 4] ^= 1;
    let tensor = |dtype, length: u64, end: u64| {
        format!(r#"{{"x":{{"dtype":"{dtype}","shape":[{length}],"data_offsets":[0,{end}]}}}}"#)
    };
    let cases = [
        (Vec::new(), "the file is empty"),
        (
            b"1.5,2.0,3.0\n".to_vec(),
            "not a .npy, .npz or .safetensors file",
        ),
        (
            b"version https://git-lfs.example/spec/v1\n".to_vec(),
            "Git LFS",
        ),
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
        (huge.clone(), "claims 4000000000000 bytes"),
        (header("'<f4'", "(4294967296, 4294967296)"), "overflows"),
        (header("'|O'", "()"), "\"|O\" is not supported"),
        (header("[('x', '<f4')]", "()"), "structured"),
        (header("'<f4", "()"), "the header is damaged"),
        (
            archive[..archive.len() / 2].to_vec(),
            "zip archive is cut short",
        ),
        (npz(Stored, &[("model/data.pkl", b"")]), "PyTorch"),
        (
            npz(Deflated, &[("x.npy", &huge)]),
            "claims 4000000000000 bytes",
        ),
        (flipped, "checksum"),
        (
            [&u64::MAX.to_le_bytes()[..], b"{}"].concat(),
            "18446744073709551615 bytes",
        ),
        (
            safetensors(&tensor("F32", 1 << 40, 1 << 42), &[0; 4]),
            "claims 4398046511104 bytes",
        ),
        (
            safetensors(&tensor("F32", 1 << 40, 4), &[0; 4]),
            "the header is damaged",
        ),
        (
            safetensors(&tensor("F4", 3, 2), &[0; 2]),
            "the header is damaged",
        ),
    ];
    for (bytes, cause) in cases {
        let folder = folder_with(&[("good", &good), ("bad", &bytes)]);
        hiprs(&folder, "compare good bad")
            .says(2, "bad: ")
            .says(2, cause);
    }
}

#[test]
fn no_damage_crashes_the_readers() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["f32.npy", "widest_fortran.npz", "every_type.safetensors"] {
        let good = sample(name);
        for _ in 0..25 {
            let mut bad = good.clone();
            (0..3).for_each(|_| bad[random.usize(..good.len())] = random.u8(..));
            let folder = folder_with(&[("good", &good), ("bad", &bad)]);
            let ran = hiprs(&folder, "compare bad good");
            assert!(ran.status <= 2, "{ran:#?}");
        }
    }
}
