// The compiler's macros that CUDA 13.0's `cuda/std/limits` expects of `cuda/std/climits`, as NVRTC lacks them.
#include <__hip_rs/float.h>
#include <__hip_rs/limits.h>

#ifndef __CHAR_BIT__
#define __CHAR_BIT__ CHAR_BIT
#endif

#ifndef __FLT_RADIX__
#define __FLT_RADIX__ FLT_RADIX
#define __FLT_MANT_DIG__ FLT_MANT_DIG
#define __FLT_DIG__ FLT_DIG
#define __FLT_MIN_EXP__ FLT_MIN_EXP
#define __FLT_MIN_10_EXP__ FLT_MIN_10_EXP
#define __FLT_MAX_EXP__ FLT_MAX_EXP
#define __FLT_MAX_10_EXP__ FLT_MAX_10_EXP
#define __FLT_MAX__ FLT_MAX
#define __FLT_MIN__ FLT_MIN
#define __FLT_DENORM_MIN__ FLT_TRUE_MIN
#define __FLT_EPSILON__ FLT_EPSILON
#define __DBL_MANT_DIG__ DBL_MANT_DIG
#define __DBL_DIG__ DBL_DIG
#define __DBL_MIN_EXP__ DBL_MIN_EXP
#define __DBL_MIN_10_EXP__ DBL_MIN_10_EXP
#define __DBL_MAX_EXP__ DBL_MAX_EXP
#define __DBL_MAX_10_EXP__ DBL_MAX_10_EXP
#define __DBL_MAX__ DBL_MAX
#define __DBL_MIN__ DBL_MIN
#define __DBL_DENORM_MIN__ DBL_TRUE_MIN
#define __DBL_EPSILON__ DBL_EPSILON
#endif
