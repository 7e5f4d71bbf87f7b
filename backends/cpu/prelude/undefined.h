// What C++ leaves undefined and a GPU does in its own way. Under clang++, src/compiler/ir.rs gives
// AMD's results, and ir_poison.rs stops the kernel where those vary. g++ can only be made to stop the kernel.
#pragma GCC system_header

namespace __hipcpu {
// The request has the distance from the anchor to a call, which tells the line.
[[noreturn]] __HIPCPU_UNWATCHED __HIPCPU_ALWAYS_INLINE void abort_at(void* return_address, const char* reason) {
    const unsigned call = (char*)return_address - 1 - (char*)__hipcpu_anchor;
    suspend({Abort, 0, __HIPCPU_ANY_FRAME, call, (u64)reason});
    __builtin_trap();
}
}  // namespace __hipcpu

#ifdef __clang__
namespace __hipcpu {
// AMD converts to 64 bits one word at a time, and each word saturates.
template <class High, class T> u64 convert_by_words(T x) {
    const T whole = trunc(x), high = floor(whole * T(0x1p-32));
    return (u64)saturate<High>(high) << 32 | saturate<unsigned>(fma(high, T(-0x1p32), whole));
}
}  // namespace __hipcpu

#define __HIPCPU_WIDE_CAST(name, T, is_in_range, To, ...)                                                 \
    extern "C" __HIPCPU_UNWATCHED __attribute__((used, no_sanitize("undefined"))) inline __hipcpu::u64    \
    __hipcpu_cast_##T##_##name(T x) {                                                                     \
        return is_in_range ? (To)x : __VA_ARGS__;                                                         \
    }
__HIPCPU_WIDE_CAST(u64, float, x > -1 && x < 0x1p64f, __hipcpu::u64, __hipcpu::convert_by_words<unsigned>(x))
__HIPCPU_WIDE_CAST(u64, double, x > -1 && x < 0x1p64, __hipcpu::u64, __hipcpu::convert_by_words<unsigned>(x))
__HIPCPU_WIDE_CAST(i64, double, x > -0x1p63 && x < 0x1p63, long long, __hipcpu::convert_by_words<int>(x))
__HIPCPU_WIDE_CAST(i64, float, x > -0x1p63f && x < 0x1p63f, long long,
                   (x < 0 ? -1 : 1) * __hipcpu::convert_by_words<unsigned>(fabsf(x)))

__HIPCPU_GATE bool __hipcpu_refuse(unsigned reason) {
    static const char* const reasons[] = {
        "a constant is cast to an integer type that cannot hold it, shifted too far or divided by zero. "
        "AMD's compiler may give any value for that, so keep it in range",
        "a float is cast to an 8-bit type that cannot hold it. AMD's result depends on its optimiser, "
        "so clamp it first",
        "a shift's count is negative or not below the type's width. AMD's result depends on its "
        "optimiser, so mask the count",
        "a rotation by 0 shifts by the type's whole width. AMD's result depends on its optimiser, so "
        "mask both counts and join the halves with |, or test for 0",
        "it divided an integer by zero, or the least one by -1. Test the divisor first",
    };
    __hipcpu::abort_at(__builtin_return_address(0), reasons[reason]);
}
#else
namespace __hipcpu {
// How UBSan's description of each site starts.
struct Site {
    const char* file;
    unsigned line;
};
extern "C" int format_into(char*, size_t, const char*, ...) __asm__("snprintf");
}  // namespace __hipcpu

#define __HIPCPU_OR_CLANG ", or install clang++, with which the CPU device gives AMD's result where that is a fixed one"
// A site in the prelude tells the user nothing, so its line is found from the call.
__HIPCPU_GATE void __hipcpu_undefined(const __hipcpu::Site* site, const char* what, void* caller) {
    const char* name = __builtin_strrchr(site->file, '/');
    if (__builtin_strstr(site->file, "/__hip_rs/")) __hipcpu::abort_at(caller, what);
    char text[512];
    __hipcpu::format_into(text, sizeof text, "%s:%u: %s", name ? name + 1 : site->file, site->line, what);
    __hipcpu_abort(text);
}
#define __HIPCPU_UNDEFINED(check, what)                                                           \
    __HIPCPU_GATE void __hipcpu_##check(const __hipcpu::Site*) __asm__("__ubsan_handle_" #check); \
    extern "C" void __hipcpu_##check(const __hipcpu::Site* site) {                                \
        __hipcpu_undefined(site, what, __builtin_return_address(0));                              \
    }
__HIPCPU_UNDEFINED(float_cast_overflow_abort, "a float is cast to an integer type that cannot hold it. Clamp it first" __HIPCPU_OR_CLANG)
__HIPCPU_UNDEFINED(shift_out_of_bounds_abort, "a shift's count is negative or not below the type's width. Mask the count" __HIPCPU_OR_CLANG)
__HIPCPU_UNDEFINED(invalid_builtin_abort, "the leading or trailing zeros of 0 are counted. Call __clz or __ffs" __HIPCPU_OR_CLANG)
__HIPCPU_UNDEFINED(missing_return, "a function ends without the value that it promises. Return one")
__HIPCPU_UNDEFINED(divrem_overflow_abort, "it divided an integer by zero. Test the divisor first")

// UBSan checks the cast of a number, but not that of a vector. As a macro, this has the caller's line.
#define __builtin_convertvector(vector, ...)                                        \
    ([](auto __from) {                                                              \
        __VA_ARGS__ __to = {};                                                      \
        for (unsigned __i = 0; __i < sizeof __to / sizeof __to[0]; ++__i) __to[__i] = __from[__i]; \
        return __to;                                                                \
    }(vector))
#endif

__HIPCPU_GATE __attribute__((noreturn)) void __stack_chk_fail() {
    __hipcpu_abort("it overran a local array; HIP_CPU_CHECK=1 can find the line");
}
