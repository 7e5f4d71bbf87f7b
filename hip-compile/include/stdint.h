#ifndef __HIP_RS_STDINT
#define __HIP_RS_STDINT

#include <__hip_rs/base.h>

namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
using ::int_least8_t; using ::int_least16_t; using ::int_least32_t; using ::int_least64_t;
using ::uint_least8_t; using ::uint_least16_t; using ::uint_least32_t; using ::uint_least64_t;
using ::int_fast8_t; using ::int_fast16_t; using ::int_fast32_t; using ::int_fast64_t;
using ::uint_fast8_t; using ::uint_fast16_t; using ::uint_fast32_t; using ::uint_fast64_t;
using ::intmax_t; using ::uintmax_t; using ::intptr_t; using ::uintptr_t;
}  // namespace std

#define INT8_C(__n) __n
#define INT16_C(__n) __n
#define INT32_C(__n) __n
#define INT64_C(__n) __HIP_RS_INT64(__n)
#define INTMAX_C(__n) __HIP_RS_INT64(__n)
#define UINT8_C(__n) __n
#define UINT16_C(__n) __n
#define UINT32_C(__n) __n##U
#define UINT64_C(__n) __HIP_RS_INT64(__n##U)
#define UINTMAX_C(__n) __HIP_RS_INT64(__n##U)

#define INT8_MAX INT8_C(127)
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX UINT8_C(255)
#define INT16_MAX INT16_C(32767)
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX UINT16_C(65535)
#define INT32_MAX INT32_C(2147483647)
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX UINT32_C(4294967295)
#define INT64_MAX INT64_C(9223372036854775807)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX UINT64_C(18446744073709551615)

#define INT_LEAST8_MAX INT8_MAX
#define INT_LEAST8_MIN INT8_MIN
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MAX INT16_MAX
#define INT_LEAST16_MIN INT16_MIN
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MAX INT32_MAX
#define INT_LEAST32_MIN INT32_MIN
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MAX INT64_MAX
#define INT_LEAST64_MIN INT64_MIN
#define UINT_LEAST64_MAX UINT64_MAX
#define INT_FAST8_MAX INT8_MAX
#define INT_FAST8_MIN INT8_MIN
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST16_MAX INT64_MAX
#define INT_FAST16_MIN INT64_MIN
#define UINT_FAST16_MAX UINT64_MAX
#define INT_FAST32_MAX INT64_MAX
#define INT_FAST32_MIN INT64_MIN
#define UINT_FAST32_MAX UINT64_MAX
#define INT_FAST64_MAX INT64_MAX
#define INT_FAST64_MIN INT64_MIN
#define UINT_FAST64_MAX UINT64_MAX
#define INTMAX_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define UINTMAX_MAX UINT64_MAX
#define INTPTR_MAX INT64_MAX
#define INTPTR_MIN INT64_MIN
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define SIZE_MAX UINT64_MAX

#endif
