//! Capabilities, types, shapes and printing.

use hip_safe::amdgpu_abi::Target;
use hiptensor_test_util::print::{Csv, List, Text, save_elements, write_elements};
use hiptensor_test_util::{
    Capability, Complex, ComputeType, DataType, Error, Fill, TensorDescriptor, ceil_div,
    element_count, f16,
};

#[test]
fn capabilities_follow_hiptensors_table() {
    use Capability::*;
    let rdna = "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201";
    let others = "gfx906 gfx9080 gfx940 gfx1030 gfx11-generic";
    let columns = [
        "gfx908",
        "gfx90a gfx942:sramecc+:xnack- gfx950",
        rdna,
        "gfx1250",
        others,
    ];
    let rows: [(&[Capability], &str); 5] = [
        (&[F16, F32, MatrixF32F16], "yyyyn"),
        (&[F64, MatrixF64F32], "nynyn"),
        (&[MatrixF16F16], "nnyyn"),
        (&[MatrixF32F32, MatrixF16F32], "yynyn"),
        (&[MatrixF64F64], "nynnn"),
    ];
    assert_table(&columns, &rows, Capability::is_in_hiptensor_on);
}

#[test]
fn capabilities_follow_the_hardware() {
    use Capability::*;
    let columns = [
        "gfx908",
        "gfx90a gfx940 gfx942:xnack- gfx950 gfx9-4-generic",
        "gfx1100 gfx1151 gfx1201 gfx11-generic gfx12-generic",
        "gfx1250",
        "gfx906 gfx9080 gfx1010 gfx1030 gfx10-3-generic",
    ];
    let rows: [(&[Capability], &str); 5] = [
        (&[F16, F32, F64], "yyyyy"),
        (&[MatrixF16F32, MatrixF32F16], "yyyyn"),
        (&[MatrixF16F16], "nnyyn"),
        (&[MatrixF32F32, MatrixF64F32], "yynyn"),
        (&[MatrixF64F64], "nynnn"),
    ];
    assert_table(&columns, &rows, Capability::is_supported_on);
}

fn assert_table(
    columns: &[&str],
    rows: &[(&[Capability], &str)],
    query: fn(Capability, &Target) -> bool,
) {
    for &(capabilities, answers) in rows {
        for (targets, answer) in columns.iter().zip(answers.chars()) {
            for target in targets.split(' ').map(|name| name.parse().unwrap()) {
                for capability in capabilities {
                    assert_eq!(
                        query(*capability, &target),
                        answer == 'y',
                        "{capability} on {target}"
                    );
                }
            }
        }
    }
}

#[test]
fn data_types_have_the_numbers_of_the_header() {
    let names = "f32,f64,f16,i8,complex f32,complex f64,complex f16,u8,i32,u32,bf16,complex bf16,i16,u16,i64,u64";
    let numbers = [0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 15, 20, 22, 24, 26];
    for (number, name) in numbers.into_iter().zip(names.split(',')) {
        let data_type = DataType::try_from(number).unwrap();
        assert_eq!(
            (u32::from(data_type), data_type.to_string()),
            (number, name.into())
        );
        assert_eq!(data_type.is_complex(), name.starts_with("complex"));
        let queries = [
            data_type.is_float16(),
            data_type.is_float32(),
            data_type.is_float64(),
        ];
        assert_eq!(
            queries,
            ["f16", "f32", "f64"].map(|end| name.ends_with(end))
        );
    }
}

#[test]
fn compute_types_have_their_numbers_and_epsilons() {
    let floats = [
        (1, -10),
        (1024, -7),
        (4, -23),
        (2048, -23),
        (16, -52),
        (4096, -52),
    ];
    let floats = floats.map(|(number, power)| (number, 2f64.powi(power)));
    for (number, epsilon) in floats
        .into_iter()
        .chain([64, 128, 256, 512].map(|n| (n, 0.0)))
    {
        assert_eq!(ComputeType::try_from(number).unwrap().epsilon(), epsilon);
    }
    let error = ComputeType::try_from(3).unwrap_err();
    assert_eq!(error.to_string(), "3 is not the number of a compute type");
}

#[test]
fn shape_arithmetic_does_not_wrap() -> Result<(), Error> {
    assert_eq!([element_count(&[])?, element_count(&[2, 3, 4])?], [1, 24]);
    assert_eq!(element_count(&[usize::MAX, 2, 0])?, 0);
    assert!(matches!(
        element_count(&[usize::MAX, 2]),
        Err(Error::Overflow(_))
    ));
    assert_eq!(
        [ceil_div(0, 3)?, ceil_div(6, 3)?, ceil_div(7, 3)?],
        [0, 2, 3]
    );
    assert_eq!(ceil_div(usize::MAX, 2)?, usize::MAX / 2 + 1);
    assert!(matches!(ceil_div(1, 0), Err(Error::DivisionByZero)));
    assert!(matches!(
        TensorDescriptor::with_strides(&[2], &[usize::MAX]),
        Err(Error::Overflow(_))
    ));
    assert!(matches!(
        TensorDescriptor::with_strides(&[2], &[]),
        Err(Error::RankMismatch { .. })
    ));
    assert_eq!(
        TensorDescriptor::row_major(&[2, 3, 4])?.strides(),
        [12, 4, 1]
    );
    Ok(())
}

#[test]
fn the_text_is_that_of_hiptensor() -> Result<(), Error> {
    assert_eq!(
        Csv(&vec![vec![1, 2], vec![3, 4]]).to_string(),
        "[[1 2] [3 4]]"
    );
    assert_eq!(Csv(&[[vec![], vec![1.5]]]).to_string(), "[[[] [1.5]]]");
    assert_eq!(List(&[1, 2, 3]).to_string(), "[ 1, 2, 3 ]");
    assert_eq!(List::<u8>(&[]).to_string(), "[ ]");
    assert_eq!(Csv(&Complex::new(1f32, 2.0)).to_string(), "1 + 2i");
    assert_eq!(
        Csv(&Complex::new(f16::ONE, f16::from_f32(-2.0))).to_string(),
        "1 - 2i"
    );
    let tensor = TensorDescriptor::new(&[2, 3])?;
    assert_eq!(tensor.to_string(), "dim 2, lengths {2, 3}, strides {1, 2}");
    Ok(())
}

#[test]
fn written_floats_read_back_exactly() -> Result<(), Box<dyn std::error::Error>> {
    let mut bits = [0u64; 2000];
    Fill::uniform(.., 1).on_host(&mut bits)?;
    let file = tempfile::NamedTempFile::new()?;
    macro_rules! round_trip {
        ($($float:ty),*) => {$(
            let mut values: Vec<$float> = bytemuck::pod_collect_to_vec(&bits);
            values.retain(|value| !value.is_nan());
            save_elements(&file, &values, ";")?;
            let text = std::fs::read_to_string(&file)?;
            assert_eq!(text.split(';').map(str::parse).collect::<Result<Vec<$float>, _>>()?, values);
        )*};
    }
    round_trip!(f16, hiptensor_test_util::bf16, f32, f64);
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_earlier_file() {
    struct Interrupted;
    impl Text for Interrupted {
        fn write_text(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            std::panic::resume_unwind(Box::new(()))
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("values");
    save_elements(&file, &[1, 2], " ").unwrap();
    assert!(std::panic::catch_unwind(|| save_elements(&file, &[Interrupted], " ")).is_err());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "1 2");
}

#[test]
fn write_errors_are_returned() {
    let mut room = [0; 7];
    write_elements(&mut room[..], &[1, 2, 3], ", ").unwrap();
    assert_eq!(&room, b"1, 2, 3");
    assert!(write_elements(&mut room[..], &[1, 2, 3, 4], ", ").is_err());
    let folder = tempfile::tempdir().unwrap();
    let error = save_elements(folder.path().join("absent/file"), &[1], "").unwrap_err();
    assert!(error.to_string().contains("absent/file"));
}
