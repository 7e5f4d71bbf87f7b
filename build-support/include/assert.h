// As in C, each inclusion looks at NDEBUG anew.
#if !defined(assert) && defined(__AMDGCN__)
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#if defined(__CUDACC_RTC__)
// NVRTC cannot put a macro aside.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, 1))
#endif
#elif defined(NDEBUG) && !defined(__HIP_RS_NO_ASSERT)
#define __HIP_RS_NO_ASSERT
#pragma push_macro("assert")
#undef assert
#define assert(...) ((void)0)
#elif !defined(NDEBUG) && defined(__HIP_RS_NO_ASSERT)
#undef __HIP_RS_NO_ASSERT
#pragma pop_macro("assert")
#endif
