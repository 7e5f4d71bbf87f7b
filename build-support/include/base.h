// What the other headers share.
#ifndef __HIP_RS_BASE
#define __HIP_RS_BASE

#include <__hip_rs/integers.h>

#define __HIP_RS_FUNCTION __host__ __device__ constexpr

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
