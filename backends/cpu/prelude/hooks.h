// What the sanitizers call at each access, under the names that src/compiler/tracing.rs gives.
// The structs mirror src/checks/event.rs.
#pragma GCC system_header

namespace __hipcpu {
enum Action : unsigned {
    Read, Write, AtomicRead, AtomicWrite, AtomicUpdate, Exchange, BlockFence, DeviceFence, Allocate, Free,
    Cast, Subscript, Misaligned
};
struct Event {
    Action action;
    const volatile void* address;
    size_t bytes;
    void* frame;
};
extern "C" void* move_bytes(void*, const void*, size_t) __asm__("memmove");
}  // namespace __hipcpu

#define __HIPCPU_HOOK(type, name) \
    extern "C" __HIPCPU_UNWATCHED __attribute__((weak)) type __hipcpu_on_##name
#ifdef __HIPCPU_CHECK
// Code that was saved under the checks may run without them.
#define __HIPCPU_TELL(action, address, bytes)                                                       \
    {                                                                                               \
        const __hipcpu::Span* span = __hipcpu::lane.span;                                           \
        const __hipcpu::Event event = {__hipcpu::action, address, bytes, __builtin_frame_address(0)}; \
        if (span->observe && !span->observe(span, &event)) __builtin_trap();                        \
    }
#else
#define __HIPCPU_TELL(action, address, bytes) {}
#endif
#define __HIPCPU_RELEASE(order) \
    if (order >= __ATOMIC_RELEASE) __HIPCPU_TELL(DeviceFence, nullptr, 0)

#define __HIPCPU_ACCESS_HOOKS(bytes)                                                  \
    __HIPCPU_HOOK(void, read##bytes)(void* at) __HIPCPU_TELL(Read, at, bytes)         \
    __HIPCPU_HOOK(void, write##bytes)(void* at) __HIPCPU_TELL(Write, at, bytes)       \
    __HIPCPU_HOOK(void, volatile_read##bytes)(void* at) {                             \
        __hipcpu_pause(0, __builtin_frame_address(0));                                \
        __hipcpu_step(__builtin_frame_address(0));                                    \
        __HIPCPU_TELL(AtomicRead, at, bytes)                                          \
    }                                                                                 \
    __HIPCPU_HOOK(void, volatile_write##bytes)(void* at) {                            \
        __hipcpu_step(__builtin_frame_address(0));                                    \
        __HIPCPU_TELL(AtomicWrite, at, bytes)                                         \
    }
__HIPCPU_ACCESS_HOOKS(1) __HIPCPU_ACCESS_HOOKS(2) __HIPCPU_ACCESS_HOOKS(4)
__HIPCPU_ACCESS_HOOKS(8) __HIPCPU_ACCESS_HOOKS(16)
__HIPCPU_HOOK(void, read_range)(void* at, size_t bytes) __HIPCPU_TELL(Read, at, bytes)
__HIPCPU_HOOK(void, write_range)(void* at, size_t bytes) __HIPCPU_TELL(Write, at, bytes)

__HIPCPU_HOOK(void*, memmove)(void* to, const void* from, size_t bytes) {
    __HIPCPU_TELL(Read, from, bytes) __HIPCPU_TELL(Write, to, bytes)
    return __hipcpu::move_bytes(to, from, bytes);
}
__HIPCPU_HOOK(void*, memcpy)(void*, const void*, size_t) __attribute__((alias("__hipcpu_on_memmove")));
__HIPCPU_HOOK(void*, memset)(void* to, int value, size_t bytes) {
    __HIPCPU_TELL(Write, to, bytes)
    return memset(to, value, bytes);
}
__HIPCPU_HOOK(void*, malloc)(size_t bytes) {
    void* memory = malloc(bytes);
    if (memory) __HIPCPU_TELL(Allocate, memory, bytes)
    return memory;
}
__HIPCPU_HOOK(void, free)(void* memory) {
    if (memory) __HIPCPU_TELL(Free, memory, 0)
    free(memory);
}

#define __HIPCPU_MATHS_HOOKS(T, f)                                            \
    __HIPCPU_HOOK(T, frexp##f)(T x, int* exponent) {                          \
        __HIPCPU_TELL(Write, exponent, sizeof(int))                           \
        return frexp##f(x, exponent);                                         \
    }                                                                         \
    __HIPCPU_HOOK(T, modf##f)(T x, T* whole) {                                \
        __HIPCPU_TELL(Write, whole, sizeof(T))                                \
        return modf##f(x, whole);                                             \
    }                                                                         \
    __HIPCPU_HOOK(void, sincos##f)(T x, T* sine, T* cosine) {                 \
        T both[2];                                                            \
        sincos##f(x, both, both + 1);                                         \
        __HIPCPU_TELL(Write, sine, sizeof(T)) *sine = both[0];                \
        __HIPCPU_TELL(Write, cosine, sizeof(T)) *cosine = both[1];            \
    }
__HIPCPU_MATHS_HOOKS(float, f) __HIPCPU_MATHS_HOOKS(double, )

#define __HIPCPU_UPDATE_HOOK(bits, T, name, builtin)                       \
    __HIPCPU_HOOK(T, atomic##bits##_##name)(T* at, T value, int order) {   \
        __HIPCPU_RELEASE(order) __HIPCPU_TELL(AtomicUpdate, at, sizeof(T)) \
        return builtin(at, value, __ATOMIC_SEQ_CST);                       \
    }
#define __HIPCPU_EXCHANGE_HOOK(bits, T, name, Result, Expected, expected, result)                 \
    __HIPCPU_HOOK(Result, atomic##bits##_compare_exchange_##name)(T* at, Expected old, T value, int order) { \
        __HIPCPU_RELEASE(order) __HIPCPU_TELL(Exchange, at, sizeof(T))                            \
        const bool stored =                                                                       \
            __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        return result;                                                                            \
    }
#define __HIPCPU_ATOMIC_HOOKS(bits, T)                                    \
    __HIPCPU_HOOK(T, atomic##bits##_load)(T* at) {                        \
        __HIPCPU_TELL(AtomicRead, at, sizeof(T))                          \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                     \
    }                                                                     \
    __HIPCPU_HOOK(void, atomic##bits##_store)(T* at, T value, int order) { \
        __HIPCPU_RELEASE(order) __HIPCPU_TELL(AtomicWrite, at, sizeof(T)) \
        __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                    \
    }                                                                     \
    __HIPCPU_HOOK(T, atomic##bits##_exchange)(T* at, T value, int order) { \
        __HIPCPU_RELEASE(order) __HIPCPU_TELL(AtomicRead, at, 0) __HIPCPU_TELL(AtomicWrite, at, sizeof(T)) \
        return __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST);          \
    }                                                                     \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add)          \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub)          \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and)          \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or)            \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_xor, __atomic_fetch_xor)          \
    __HIPCPU_UPDATE_HOOK(bits, T, fetch_nand, __atomic_fetch_nand)        \
    __HIPCPU_EXCHANGE_HOOK(bits, T, weak, bool, T*, old, stored)          \
    __HIPCPU_EXCHANGE_HOOK(bits, T, strong, bool, T*, old, stored)        \
    __HIPCPU_EXCHANGE_HOOK(bits, T, val, T, T, &old, old)
__HIPCPU_ATOMIC_HOOKS(8, unsigned char) __HIPCPU_ATOMIC_HOOKS(16, unsigned short)
__HIPCPU_ATOMIC_HOOKS(32, unsigned) __HIPCPU_ATOMIC_HOOKS(64, __hipcpu::u64)

__HIPCPU_HOOK(void, float_cast_overflow)() __HIPCPU_TELL(Cast, nullptr, 0)
__HIPCPU_HOOK(void, out_of_bounds)() __HIPCPU_TELL(Subscript, nullptr, 0)
__HIPCPU_HOOK(void, vector)(size_t address) {
    if (address % 16) __HIPCPU_TELL(Misaligned, (void*)address, 0)
}
// g++ calls this for any type. Its description has the logarithm of the alignment after a place and a type.
__HIPCPU_HOOK(void, type_mismatch_v1)(const unsigned char* site, size_t address) {
    if (site[24] >= 4 && address % 16) __HIPCPU_TELL(Misaligned, (void*)address, 0)
}
__HIPCPU_HOOK(void, atomic_signal_fence)() __HIPCPU_TELL(BlockFence, nullptr, 0)
__HIPCPU_HOOK(void, atomic_thread_fence)() {
    __HIPCPU_TELL(DeviceFence, nullptr, 0)
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
