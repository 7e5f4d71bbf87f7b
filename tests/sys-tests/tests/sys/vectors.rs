//! What the vector types do beyond, or without, the C++ header.

use half::{bf16, f16};
use hip_sys::*;
use num_complex::Complex;

#[test]
#[cfg(target_pointer_width = "64")]
fn sizes_and_alignments_are_those_of_kernels() {
    macro_rules! assert_layouts {
        ($($lane:literal: $one:ty, $two:ty, $three:ty, $four:ty;)+) => {$(
            assert_eq!([size_of::<$one>(), size_of::<$two>(), size_of::<$three>(), size_of::<$four>()], [1, 2, 3, 4].map(|n| n * $lane));
            assert_eq!([align_of::<$one>(), align_of::<$two>(), align_of::<$three>(), align_of::<$four>()], [1, 2, 1, 4].map(|n| n * $lane));
        )+};
    }
    assert_layouts! {
        1: char1, char2, char3, char4;
        1: uchar1, uchar2, uchar3, uchar4;
        2: short1, short2, short3, short4;
        2: ushort1, ushort2, ushort3, ushort4;
        4: int1, int2, int3, int4;
        4: uint1, uint2, uint3, uint4;
        8: long1, long2, long3, long4;
        8: ulong1, ulong2, ulong3, ulong4;
        8: longlong1, longlong2, longlong3, longlong4;
        8: ulonglong1, ulonglong2, ulonglong3, ulonglong4;
        4: float1, float2, float3, float4;
        8: double1, double2, double3, double4;
    }
    assert_eq!(
        [
            align_of::<hipFloatComplex>(),
            align_of::<hipDoubleComplex>()
        ],
        [8, 16]
    );
    assert_eq!([align_of::<half2>(), align_of::<bfloat162>()], [4, 4]);
}

#[test]
fn integer_lanes_wrap() {
    assert_eq!(make_uchar2(250, 3) + 10, make_uchar2(4, 13));
    assert_eq!(1 - make_uint1(2), u32::MAX);
    assert_eq!(-make_char1(i8::MIN), i8::MIN);
    assert_eq!(
        make_int2(i32::MIN, -7) / make_int2(-1, 2),
        make_int2(i32::MIN, -3)
    );
    assert_eq!(make_int2(i32::MIN, -7) % make_int2(-1, 2), make_int2(0, -1));
    assert_eq!(
        make_short2(1, 1) << make_short2(15, 17),
        make_short2(i16::MIN, 2)
    );
}

#[test]
fn assigning_forms_take_vectors_and_scalars() {
    let mut v = make_float3(1.0, 2.0, 3.0);
    v *= 2.0;
    v -= make_float3(1.0, 1.0, 0.0);
    v[1] = -v[2];
    assert_eq!(<[f32; 3]>::from(v), [1.0, -6.0, 6.0]);
    assert_eq!(int4::from([5; 4]), int4::splat(5));
    assert!(make_int2(5, 5) == 5 && make_int2(5, 6) != 5);
    assert_ne!(make_float1(f32::NAN), make_float1(f32::NAN));
}

#[test]
#[should_panic = "index out of bounds"]
fn three_lanes_have_no_fourth() {
    let _ = make_float3(1.0, 2.0, 3.0)[3];
}

#[test]
fn casts_drop_and_pad_lanes() {
    assert_eq!(
        make_float4(1.9, -2.9, 3.0, 4.0).cast::<int2>(),
        make_int2(1, -2)
    );
    assert_eq!(
        make_int2(-1, 300).cast::<uchar4>(),
        make_uchar4(255, 44, 0, 0)
    );
    assert_eq!(make_ulonglong1(u64::MAX).cast::<longlong1>(), -1);
    assert_eq!(
        make_longlong1((1 << 53) + 1).cast::<ulong2>().x,
        (1 << 53) + 1
    );
    assert_eq!(
        make_float2(f32::NAN, 1e20).cast::<short2>(),
        make_short2(0, i16::MAX)
    );
    assert_eq!(
        hipComplexFloatToDouble(make_hipComplex(0.5, 2.0)),
        make_double2(0.5, 2.0)
    );
}

#[test]
fn other_crates_types_convert() {
    let product = hipCmul(
        Complex::new(1.0, 2.0).into(),
        Complex::new(3.0, -4.0).into(),
    );
    assert_eq!(
        Complex::from(product),
        Complex::new(1.0, 2.0) * Complex::new(3.0, -4.0)
    );
    assert_eq!(
        (make_float2(1.5, -2.0).cast::<half2>() * f16::from_f32(2.0)).to_string(),
        "{3,-4}"
    );
    assert_eq!(
        make_int1(3).cast::<bfloat162>(),
        make_bfloat162(bf16::from_f32(3.0), bf16::ZERO)
    );
    assert_eq!(
        bytemuck::cast::<_, [u32; 3]>(make_uint3(1, 2, 3)),
        [1, 2, 3]
    );
}
