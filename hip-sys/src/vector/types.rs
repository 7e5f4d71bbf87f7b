use std::ffi::{c_long, c_ulong};

use super::Vector;

// One, two and four lanes are aligned to their size, and three lanes like one.
vectors! { signed i8:
    char1 make_char1 1(x),
    #[repr(align(2))] char2 make_char2 2(x y),
    char3 make_char3 3(x y z),
    #[repr(align(4))] char4 make_char4 4(x y z w),
}

vectors! { unsigned u8:
    uchar1 make_uchar1 1(x),
    #[repr(align(2))] uchar2 make_uchar2 2(x y),
    uchar3 make_uchar3 3(x y z),
    #[repr(align(4))] uchar4 make_uchar4 4(x y z w),
}

vectors! { signed i16:
    short1 make_short1 1(x),
    #[repr(align(4))] short2 make_short2 2(x y),
    short3 make_short3 3(x y z),
    #[repr(align(8))] short4 make_short4 4(x y z w),
}

vectors! { unsigned u16:
    ushort1 make_ushort1 1(x),
    #[repr(align(4))] ushort2 make_ushort2 2(x y),
    ushort3 make_ushort3 3(x y z),
    #[repr(align(8))] ushort4 make_ushort4 4(x y z w),
}

vectors! { signed i32:
    int1 make_int1 1(x),
    #[repr(align(8))] int2 make_int2 2(x y),
    int3 make_int3 3(x y z),
    #[repr(align(16))] int4 make_int4 4(x y z w),
}

vectors! { unsigned u32:
    uint1 make_uint1 1(x),
    #[repr(align(8))] uint2 make_uint2 2(x y),
    uint3 make_uint3 3(x y z),
    #[repr(align(16))] uint4 make_uint4 4(x y z w),
}

vectors! { signed c_long:
    long1 make_long1 1(x),
    #[repr(align(8))]
    #[cfg_attr(all(unix, target_pointer_width = "64"), repr(align(16)))]
    long2 make_long2 2(x y),
    long3 make_long3 3(x y z),
    #[repr(align(16))]
    #[cfg_attr(all(unix, target_pointer_width = "64"), repr(align(32)))]
    long4 make_long4 4(x y z w),
}

vectors! { unsigned c_ulong:
    ulong1 make_ulong1 1(x),
    #[repr(align(8))]
    #[cfg_attr(all(unix, target_pointer_width = "64"), repr(align(16)))]
    ulong2 make_ulong2 2(x y),
    ulong3 make_ulong3 3(x y z),
    #[repr(align(16))]
    #[cfg_attr(all(unix, target_pointer_width = "64"), repr(align(32)))]
    ulong4 make_ulong4 4(x y z w),
}

vectors! { signed i64:
    longlong1 make_longlong1 1(x),
    #[repr(align(16))] longlong2 make_longlong2 2(x y),
    longlong3 make_longlong3 3(x y z),
    #[repr(align(32))] longlong4 make_longlong4 4(x y z w),
}

vectors! { unsigned u64:
    ulonglong1 make_ulonglong1 1(x),
    #[repr(align(16))] ulonglong2 make_ulonglong2 2(x y),
    ulonglong3 make_ulonglong3 3(x y z),
    #[repr(align(32))] ulonglong4 make_ulonglong4 4(x y z w),
}

vectors! { float f32:
    float1 make_float1 1(x),
    #[repr(align(8))] float2 make_float2 2(x y),
    float3 make_float3 3(x y z),
    #[repr(align(16))] float4 make_float4 4(x y z w),
}

vectors! { float f64:
    double1 make_double1 1(x),
    #[repr(align(16))] double2 make_double2 2(x y),
    double3 make_double3 3(x y z),
    #[repr(align(32))] double4 make_double4 4(x y z w),
}

#[cfg(feature = "half")]
vectors! { float half::f16:
    #[repr(align(4))] half2 make_half2 2(x y),
}

#[cfg(feature = "half")]
vectors! { float half::bf16:
    #[repr(align(4))] bfloat162 make_bfloat162 2(x y),
}
