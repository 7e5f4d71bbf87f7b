//! Repeats in Rust each line that `fixtures/vectors.cpp` computed with the real header.

use std::collections::BTreeSet;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use std::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Rem, RemAssign,
};
use std::ops::{Shl, ShlAssign, Shr, ShrAssign};

use bytemuck::Pod;
use hip_sys::*;

use crate::support::{fixture, run_cpp};

fn parse<V: Vector + Pod>(lanes: &str) -> V {
    let bytes = |lane| {
        u64::from_str_radix(lane, 16)
            .unwrap()
            .to_le_bytes()
            .into_iter()
            .take(size_of::<V::Lane>())
    };
    bytemuck::pod_read_unaligned(&lanes.split(',').flat_map(bytes).collect::<Vec<_>>())
}

/// Defines a function that applies the named operator, in each of its forms, if it is one of these.
macro_rules! binary_operators {
    ($function:ident: $($op:tt $assign:tt $trait:ident $assign_trait:ident,)+) => {
        fn $function<V, T>(operation: &str, mut a: V, b: V) -> Option<V>
        where
            V: std::ops::Index<usize, Output = T> + Copy $(+ $trait<Output = V> + $trait<T, Output = V> + $assign_trait)+,
            T: Copy $(+ $trait<V, Output = V>)+,
        {
            match operation {
                $(
                    concat!("v", stringify!($op), "v") => Some(a $op b),
                    concat!("v", stringify!($op), "s") => Some(a $op b[0]),
                    concat!("s", stringify!($op), "v") => Some(a[0] $op b),
                    concat!("v", stringify!($assign), "v") => {
                        a $assign b;
                        Some(a)
                    }
                )+
                _ => None,
            }
        }
    };
}

binary_operators! { arithmetic:
    + += Add AddAssign, - -= Sub SubAssign, * *= Mul MulAssign, / /= Div DivAssign,
}
binary_operators! { integer:
    % %= Rem RemAssign, & &= BitAnd BitAndAssign, | |= BitOr BitOrAssign, ^ ^= BitXor BitXorAssign,
    << <<= Shl ShlAssign, >> >>= Shr ShrAssign,
}

fn bitwise<V: Not<Output = V>>(operation: &str, a: V, _: V) -> Option<V> {
    (operation == "~v").then(|| !a)
}

fn signed<V: Neg<Output = V>>(operation: &str, a: V, _: V) -> Option<V> {
    (operation == "-v").then(|| -a)
}

type Operators<V> = fn(&str, V, V) -> Option<V>;

fn agrees<V>(words: &[&str], operators: &[Operators<V>]) -> bool
where
    V: Vector + Pod + PartialEq + PartialEq<V::Lane> + std::ops::Index<usize, Output = V::Lane>,
{
    match *words {
        ["layout", size, align] => {
            format!("{:x} {:x}", size_of::<V>(), align_of::<V>()) == format!("{size} {align}")
        }
        ["v==v", a, b, equal] => (parse::<V>(a) == parse::<V>(b)) != equal.starts_with('0'),
        ["v==s", a, b, equal] => (parse::<V>(a) == parse::<V>(b)[0]) != equal.starts_with('0'),
        [operation, a, b, expected] => {
            let result = operators
                .iter()
                .find_map(|apply| apply(operation, parse(a), parse(b)));
            result.is_some_and(|result| {
                bytemuck::bytes_of(&result) == bytemuck::bytes_of(&parse::<V>(expected))
            })
        }
        _ => false,
    }
}

fn line_agrees(line: &str) -> bool {
    let words: Vec<_> = line.split(' ').collect();
    macro_rules! by_type {
        ($($operators:tt: $($ty:ident)+;)+) => {
            match words[0] {
                $($(stringify!($ty) => agrees::<$ty>(&words[1..], &$operators),)+)+
                _ => false,
            }
        };
    }
    by_type! {
        [arithmetic, integer, bitwise, signed]:
            char1 char2 char3 char4 short1 short2 short3 short4 int1 int2 int3 int4
            long1 long2 long3 long4 longlong1 longlong2 longlong3 longlong4;
        [arithmetic, integer, bitwise]:
            uchar1 uchar2 uchar3 uchar4 ushort1 ushort2 ushort3 ushort4 uint1 uint2 uint3 uint4
            ulong1 ulong2 ulong3 ulong4 ulonglong1 ulonglong2 ulonglong3 ulonglong4;
        [arithmetic, signed]:
            float1 float2 float3 float4 double1 double2 double3 double4;
    }
}

#[test]
#[cfg_attr(not(headers), ignore = "the bindings come from a snapshot")]
#[cfg_attr(
    all(headers, not(any(clang, hip_at_least = "6.4"))),
    ignore = "these headers need clang++"
)]
fn operators_and_layouts_agree_with_the_header() {
    let output = run_cpp(&fixture("vectors.cpp"), &["-fwrapv", "-ffp-contract=off"]);
    let types: BTreeSet<_> = output
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(types.len(), 48);
    let wrong: Vec<_> = output.lines().filter(|line| !line_agrees(line)).collect();
    assert!(
        wrong.is_empty(),
        "{} lines differ, among them:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(40)].join("\n")
    );
    println!("{} results agree", output.lines().count());
}

#[test]
#[cfg_attr(not(complex_header), ignore = "the build had no hip_complex.h")]
#[cfg_attr(
    all(complex_header, not(any(clang, hip_at_least = "6.4"))),
    ignore = "these headers need clang++"
)]
fn complex_functions_agree_with_the_header() {
    let output = run_cpp(&fixture("vectors.cpp"), &["-DCOMPLEX", "-ffp-contract=off"]);
    assert_eq!(output.lines().count(), 32);
    for line in output.lines() {
        let values = line.split(' ').skip(2);
        if line.starts_with("hipFloatComplex") {
            let values: Vec<float2> = values.map(parse).collect();
            let (a, b) = (values[0], values[1]);
            let binary = [hipCaddf, hipCsubf, hipCmulf, hipCdivf].map(|function| function(a, b));
            let parts = [
                make_float2(hipCabsf(a), hipCsqabsf(a)),
                make_float2(hipCrealf(a), hipCimagf(b)),
            ];
            assert_eq!(
                values[2..],
                [&binary[..], &[hipCfmaf(a, b, a), hipConjf(a)], &parts].concat()
            );
        } else {
            let values: Vec<double2> = values.map(parse).collect();
            let (a, b) = (values[0], values[1]);
            let binary = [hipCadd, hipCsub, hipCmul, hipCdiv].map(|function| function(a, b));
            let parts = [
                make_double2(hipCabs(a), hipCsqabs(a)),
                make_double2(hipCreal(a), hipCimag(b)),
            ];
            assert_eq!(
                values[2..],
                [&binary[..], &[hipCfma(a, b, a), hipConj(a)], &parts].concat()
            );
        }
    }
}
