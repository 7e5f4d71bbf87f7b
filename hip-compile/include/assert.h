// As in C, each inclusion looks at NDEBUG anew.
#undef assert
#if defined(NDEBUG)
#define assert(...) ((void)0)
#elif defined(__AMDGCN__) && !defined(__HIP_CPU_DEVICE__)
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#elif defined(__CUDACC_RTC__)
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, 1))
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __HIPCPU_ASSERTION_FAILED(#__VA_ARGS__))
#endif
