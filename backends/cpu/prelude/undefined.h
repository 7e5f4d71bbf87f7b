// What C++ leaves undefined and a GPU does in its own way. Under clang++, src/compiler/ir.rs gives
// AMD's results. g++ can only be made to stop the kernel.
#pragma GCC system_header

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
#else
namespace __hipcpu {
// How UBSan's description of each site starts.
struct Site {
    const char* file;
    unsigned line;
};
extern "C" int format_into(char*, size_t, const char*, ...) __asm__("snprintf");
}  // namespace __hipcpu

__HIPCPU_GATE __attribute__((noreturn)) void __hipcpu_undefined(const __hipcpu::Site* site, const char* what) {
    const char* name = site->file;
    for (const char* letter = name; *letter; ++letter)
        if (*letter == '/') name = letter + 1;
    char text[512];
    __hipcpu::format_into(text, sizeof text, "%s:%u: %s, or install clang++, with which the CPU device gives AMD's result",
                          name, site->line, what);
    __hipcpu_abort(text);
}
#define __HIPCPU_UNDEFINED(check, what)                                                           \
    __HIPCPU_GATE void __hipcpu_##check(const __hipcpu::Site*) __asm__("__ubsan_handle_" #check); \
    extern "C" void __hipcpu_##check(const __hipcpu::Site* site) { __hipcpu_undefined(site, what); }
__HIPCPU_UNDEFINED(float_cast_overflow_abort, "a float is cast to an integer type that cannot hold it. Clamp it first")
__HIPCPU_UNDEFINED(shift_out_of_bounds_abort, "a shift's count is negative or not below the type's width. Mask the count")
__HIPCPU_UNDEFINED(invalid_builtin_abort, "the leading or trailing zeros of 0 are counted. Call __clz or __ffs")
__HIPCPU_UNDEFINED(missing_return, "a function ends without the value that it promises. Return one")
#endif

__HIPCPU_GATE __attribute__((noreturn)) void __stack_chk_fail() {
    __hipcpu_abort("it overran a local array; HIP_CPU_CHECK=1 can find the line");
}
