// The functions themselves are built into every toolchain.
#ifndef __HIP_RS_MATH
#define __HIP_RS_MATH

#include <__hip_rs/base.h>

#define HUGE_VAL __HIP_RS_DBL_INFINITY
#define HUGE_VALF __HIP_RS_FLT_INFINITY
#define INFINITY HUGE_VALF
#define NAN __HIP_RS_FLT_QUIET
#define MAXFLOAT 3.40282346638528859812e+38F

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

typedef float float_t;
typedef double double_t;

namespace std {
#define __HIP_RS_USE(__name) using ::__name; using ::__name##f;
__HIP_RS_USE(acos) __HIP_RS_USE(acosh) __HIP_RS_USE(asin) __HIP_RS_USE(asinh)
__HIP_RS_USE(atan) __HIP_RS_USE(atan2) __HIP_RS_USE(atanh) __HIP_RS_USE(cbrt)
__HIP_RS_USE(ceil) __HIP_RS_USE(copysign) __HIP_RS_USE(cos) __HIP_RS_USE(cosh)
__HIP_RS_USE(erf) __HIP_RS_USE(erfc) __HIP_RS_USE(exp) __HIP_RS_USE(exp2)
__HIP_RS_USE(expm1) __HIP_RS_USE(fabs) __HIP_RS_USE(fdim) __HIP_RS_USE(floor)
__HIP_RS_USE(fma) __HIP_RS_USE(fmax) __HIP_RS_USE(fmin) __HIP_RS_USE(fmod)
__HIP_RS_USE(frexp) __HIP_RS_USE(hypot) __HIP_RS_USE(ilogb) __HIP_RS_USE(ldexp)
__HIP_RS_USE(lgamma) __HIP_RS_USE(llrint) __HIP_RS_USE(llround) __HIP_RS_USE(log)
__HIP_RS_USE(log10) __HIP_RS_USE(log1p) __HIP_RS_USE(log2) __HIP_RS_USE(logb)
__HIP_RS_USE(lrint) __HIP_RS_USE(lround) __HIP_RS_USE(modf) __HIP_RS_USE(nan)
__HIP_RS_USE(nearbyint) __HIP_RS_USE(nextafter) __HIP_RS_USE(pow) __HIP_RS_USE(remainder)
__HIP_RS_USE(remquo) __HIP_RS_USE(rint) __HIP_RS_USE(round) __HIP_RS_USE(scalbn)
__HIP_RS_USE(sin) __HIP_RS_USE(sinh) __HIP_RS_USE(sqrt) __HIP_RS_USE(tan)
__HIP_RS_USE(tanh) __HIP_RS_USE(tgamma) __HIP_RS_USE(trunc)
#undef __HIP_RS_USE
using ::abs; using ::isfinite; using ::isinf; using ::isnan; using ::signbit;
using ::double_t; using ::float_t;
}  // namespace std

#endif
