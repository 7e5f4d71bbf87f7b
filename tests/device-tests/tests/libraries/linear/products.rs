//! The results, in each type, epilogue and layout.

use hip_libs::blas::linear::*;
use hip_libs::blas::{Matrix, ProductOf, Scalar};
use hip_libs::{ErrorKind, bf16, f16};
use hip_safe::Stream;
use hiptensor_test_util::Element;
use hiptensor_test_util::harness::{Test, TestResult};

use super::case::{Case, USUAL};
use super::lacks;

type Check = fn(&Linear, Case) -> hip_libs::Result<()>;

pub fn tests() -> Vec<Test> {
    let each_epilogue = |name: &str, check: Check| {
        Test::new(format!("each_epilogue::{name}"), move |stream: &Stream| {
            each_epilogue(stream, check)
        })
    };
    let each_layout = |name: &str, check: Check, is_narrow| {
        Test::new(format!("each_layout::{name}"), move |stream: &Stream| {
            each_layout(stream, check, is_narrow)
        })
    };
    vec![
        each_epilogue("f16", halves::<f16, f16>),
        each_epilogue("bf16", halves::<bf16, bf16>),
        each_epilogue("bf16_to_f32", halves::<bf16, f32>),
        needing::<f8e4m3fn>(each_epilogue(
            "e4m3_to_bf16",
            scaled::<f8e4m3fn, f8e4m3fn, bf16>,
        )),
        needing::<f8e4m3fn>(each_epilogue(
            "e4m3_to_f32",
            scaled::<f8e4m3fn, f8e4m3fn, f32>,
        )),
        needing::<f8e4m3fn>(each_epilogue(
            "e5m2_by_e4m3_to_f16",
            scaled::<f8e5m2, f8e4m3fn, f16>,
        )),
        needing::<f8e4m3fnuz>(each_epilogue(
            "e4m3fnuz_to_bf16",
            scaled::<f8e4m3fnuz, f8e4m3fnuz, bf16>,
        )),
        needing::<f8e4m3fnuz>(each_epilogue(
            "e5m2fnuz_by_e4m3fnuz_to_f16",
            scaled::<f8e5m2fnuz, f8e4m3fnuz, f16>,
        )),
        each_layout("f16", halves::<f16, f16>, false),
        needing::<f8e4m3fn>(each_layout(
            "e4m3",
            scaled::<f8e4m3fn, f8e4m3fn, bf16>,
            true,
        )),
        needing::<i8>(each_layout("i8", integers, true)),
        Test::new(
            "a_sum_below_the_range_activates_to_zero",
            a_sum_below_the_range_activates_to_zero,
        ),
    ]
}

/// The bias of a column-major result takes the second pass, which reads -inf.
fn a_sum_below_the_range_activates_to_zero(stream: &Stream) -> TestResult {
    let linear = Linear::new(stream)?;
    let [a, b] = [-300.0, 300.0].map(|value| stream.upload(&[f16::from_f32(value); 256]));
    let (a, b, bias, mut c) = (a?, b?, stream.zeros(16)?, stream.zeros::<f16>(256)?);
    for activation in [Activation::Relu, Activation::Gelu, Activation::Silu] {
        linear.product(
            Matrix::row_major(&a, 16, 16),
            Matrix::column_major(&b, 16, 16),
            Matrix::column_major(&mut c, 16, 16),
            Epilogue::new().bias(&bias).activation(activation),
        )?;
        assert_eq!(c.to_vec()?, [f16::ZERO; 256], "{activation:?}");
    }
    Ok(())
}

fn needing<T: Input>(test: Test) -> Test {
    test.ignore_if(|device| lacks(device, Linear::supports::<T>))
}

fn halves<T, U>(linear: &Linear, case: Case) -> hip_libs::Result<()>
where
    T: Float16 + Scalar + Element,
    U: Output + ProductOf<T> + Element,
{
    case.check::<T, T, U>(linear.stream(), |(a, b), c, epilogue| {
        linear.product(a, b, c, epilogue)
    })
}

fn scaled<A, B, U>(linear: &Linear, case: Case) -> hip_libs::Result<()>
where
    A: Float8 + Element,
    B: Float8 + Element,
    U: Output + Element,
{
    let stream = linear.stream();
    let (a_scale, b_scale) = (stream.upload(&[0.125])?, stream.upload(&[4.0])?);
    Case { scale: 0.5, ..case }.check::<A, B, U>(stream, |(a, b), c, epilogue| {
        linear.scaled_product(a, &a_scale, b, &b_scale, c, epilogue)
    })
}

fn integers(linear: &Linear, case: Case) -> hip_libs::Result<()> {
    let plain = Case {
        has_bias: false,
        activation: None,
        ..case
    };
    plain.check(linear.stream(), |(a, b), c, _| {
        linear.integer_product(a, b, c)
    })
}

fn each_epilogue(stream: &Stream, check: Check) -> TestResult {
    let linear = Linear::new(stream)?;
    for activation in [
        None,
        Some(Activation::Relu),
        Some(Activation::Gelu),
        Some(Activation::Silu),
    ] {
        for has_bias in [false, true] {
            check(
                &linear,
                Case {
                    has_bias,
                    activation,
                    ..USUAL
                },
            )?;
        }
    }
    Ok(())
}

/// A GPU's library may lack an 8-bit kernel for an unusual layout, and the error must then say so.
fn each_layout(stream: &Stream, check: Check, is_narrow: bool) -> TestResult {
    let linear = Linear::new(stream)?;
    let usual = Case {
        has_bias: true,
        activation: Some(Activation::Silu),
        ..USUAL
    };
    for case in [
        usual,
        Case {
            sizes: [1, 32, 48],
            ..usual
        },
        Case {
            padding: 16,
            offsets: [16, 32, 48, 16],
            ..usual
        },
        Case {
            counts: [3; 3],
            ..usual
        },
        Case {
            counts: [2, 1, 2],
            ..usual
        },
        // The library sees the usual layout, but its bias would run the wrong way.
        Case {
            is_row_major: [true, false, false],
            ..usual
        },
        Case {
            is_row_major: [true, false, false],
            activation: None,
            counts: [2; 3],
            ..usual
        },
    ] {
        check(&linear, case)?;
    }

    let orders = (0..8).map(|bits| Case {
        is_row_major: [1, 2, 4].map(|bit| bits & bit != 0),
        ..usual
    });
    let misaligned = (0..4).map(|operand| Case {
        offsets: [0, 1, 2, 3].map(|at| usize::from(at == operand)),
        ..usual
    });
    let odd = [
        Case {
            sizes: [5, 7, 3],
            ..usual
        },
        Case {
            sizes: [2, 1030, 1],
            padding: 1,
            ..usual
        },
    ];
    for case in orders.chain(misaligned).chain(odd) {
        match check(&linear, case) {
            Err(error)
                if is_narrow && !crate::is_cpu() && error.kind() == ErrorKind::Unavailable =>
            {
                assert!(error.to_string().contains("multiples of 16"), "{error}");
                println!("refused: {case:?}");
            }
            outcome => outcome?,
        }
    }
    Ok(())
}
