// The integer types, which every kernel has without asking, as it does under hipcc.
//
// The headers in this folder serve clang, g++ and NVRTC alike, and need no library of the host.
// A source's own macros may be in force, so they use reserved names for all that is not public.
#ifndef __HIP_RS_INTEGERS
#define __HIP_RS_INTEGERS

// Before HIP 7, AMD's built-in header has some of `std`, and its own idea of 64-bit types.
#if defined(__AMDGCN__) && defined(HIP_VERSION_MAJOR)
#if HIP_VERSION_MAJOR < 7
#define __HIP_RS_BEFORE_7
#endif
#endif

#if defined(__LP64__) && !defined(__HIP_RS_BEFORE_7)
#define __HIP_RS_INT64(__n) __n##L
#else
#define __HIP_RS_INT64(__n) __n##LL
#endif

typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef decltype(__HIP_RS_INT64(0)) int64_t, int_least64_t, intmax_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned uint32_t, uint_least32_t;
typedef decltype(__HIP_RS_INT64(0U)) uint64_t, uint_least64_t, uintmax_t;

// As wide as a pointer, which is how glibc has them.
typedef decltype((char*)0 - (char*)0) intptr_t, int_fast16_t, int_fast32_t, int_fast64_t;
typedef decltype(sizeof 0) uintptr_t, uint_fast16_t, uint_fast32_t, uint_fast64_t;

#if !defined(__HIPRTC_PTRDIFF_T_IS_LONG_LONG__)
typedef intptr_t ptrdiff_t;
#endif

#endif
