#ifndef __HIP_RS_STDDEF
#define __HIP_RS_STDDEF

#include <__hip_rs/base.h>

#ifndef NULL
#define NULL __null
#endif

#if defined(offsetof)
#elif defined(__CUDACC_RTC__)
#define offsetof(__type, __member) ((size_t)__INTADDR__(&((__type*)0)->__member))
#else
#define offsetof(__type, __member) __builtin_offsetof(__type, __member)
#endif

using std::nullptr_t;

struct alignas(16) max_align_t { long long __halves[2]; };

namespace std {
using ::max_align_t;
enum class byte : unsigned char {};
}

#endif
