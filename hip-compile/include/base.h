// What the other headers share.
#ifndef __HIP_RS_BASE
#define __HIP_RS_BASE

#include <__hip_rs/integers.h>

#define __HIP_RS_FUNCTION __host__ __device__ constexpr

#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
#define __HIP_RS_IF_INT128(...) __VA_ARGS__
typedef __int128 __hip_widest;
typedef unsigned __int128 __hip_unsigned_widest;
#else
#define __HIP_RS_IF_INT128(...)
typedef long long __hip_widest;
typedef unsigned long long __hip_unsigned_widest;
#endif

// Infinities and NaNs as constants.
#ifdef __CUDACC_RTC__
#define __HIP_RS_FLT_INFINITY __builtin_bit_cast(float, 0x7f800000)
#define __HIP_RS_FLT_QUIET __builtin_bit_cast(float, 0x7fc00000)
#define __HIP_RS_FLT_SIGNALING __builtin_bit_cast(float, 0x7fa00000)
#define __HIP_RS_DBL_INFINITY __builtin_bit_cast(double, 0x7ff0000000000000)
#define __HIP_RS_DBL_QUIET __builtin_bit_cast(double, 0x7ff8000000000000)
#define __HIP_RS_DBL_SIGNALING __builtin_bit_cast(double, 0x7ff4000000000000)
#else
#define __HIP_RS_FLT_INFINITY __builtin_huge_valf()
#define __HIP_RS_FLT_QUIET __builtin_nanf("")
#define __HIP_RS_FLT_SIGNALING __builtin_nansf("")
#define __HIP_RS_DBL_INFINITY __builtin_huge_val()
#define __HIP_RS_DBL_QUIET __builtin_nan("")
#define __HIP_RS_DBL_SIGNALING __builtin_nans("")
#endif

#if defined(__HIP_RS_BEFORE_7) || defined(__CUDACC_RTC__)
// These compilers have parts of `std` built in, which differ from the standard's and cannot be
// replaced. So the name leads to another namespace.
namespace __hip_std {
#ifdef __CUDACC_RTC__
using ::std::initializer_list;
#endif
}
#define std __hip_std
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}  // namespace std

#endif
