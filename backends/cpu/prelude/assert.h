// A failed assertion ends the launch, and the error quotes it.
#define __HIPCPU_ASSERTION_FAILED(text) __hipcpu_abort(__HIPCPU_HERE "device assertion `" text "` failed")
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __HIPCPU_ASSERTION_FAILED(#__VA_ARGS__))
#endif
