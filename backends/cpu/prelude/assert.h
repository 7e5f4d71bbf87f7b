// A failed assertion prints its text and ends the launch.
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : __hipcpu_assertion_failed(__FILE__, __LINE__, #__VA_ARGS__))
#endif
