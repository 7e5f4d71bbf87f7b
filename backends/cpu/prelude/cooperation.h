// Barriers, fences and the functions that work across a wavefront.
#pragma GCC system_header

namespace __hipcpu {
// AMD has no shuffle of a narrow integer, so one becomes an int.
template <class T, bool = is_integer<T>> struct Promotion { typedef T type; };
template <class T> struct Promotion<T, true> { typedef decltype(+T()) type; };
template <class T> using Shuffled = typename Promotion<T>::type;

// An integer that holds a T. Loading a wider one than was just stored would stall the processor.
template <bool> struct WordOfSize { typedef u64 type; };
template <> struct WordOfSize<true> { typedef unsigned type; };
template <class T> using Word = typename WordOfSize<sizeof(T) <= 4>::type;

// The lanes that a `_sync` function names.
struct Mask {
    u64 bits;
    template <class T> __HIPCPU_ALWAYS_INLINE Mask(T bits) : bits(bits) {
        static_assert(sizeof(T) == 8, "AMD's compiler takes only a 64-bit mask, such as ~0ull");
    }
};
}  // namespace __hipcpu

inline int __syncthreads_count(int predicate, __HIPCPU_LINE) { return __hipcpu_barrier(line, predicate); }
inline void __syncthreads(__HIPCPU_LINE) { __hipcpu_barrier(line, false); }
inline int __syncthreads_or(int predicate, __HIPCPU_LINE) { return __hipcpu_barrier(line, predicate) != 0; }
inline int __syncthreads_and(int predicate, __HIPCPU_LINE) { return __hipcpu_barrier(line, !predicate) == 0; }

// A loop can spin on a plain variable if it has a fence.
inline void __threadfence(__HIPCPU_LINE) { __hipcpu::pause(line), __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system(__HIPCPU_LINE) { __threadfence(line); }
// On AMD it is enough to pass data between the lanes of a wavefront.
inline void __threadfence_block(__HIPCPU_LINE) {
    __hipcpu::pause(line), __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __hipcpu_meet(__hipcpu::Join, 0, 0);
}

__HIPCPU_INLINE unsigned __lane_id() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) & (warpSize - 1);
}

__HIPCPU_INLINE unsigned long long __ballot(int predicate) {
    return __hipcpu_meet(__hipcpu::Ballot, predicate != 0, 0);
}
__HIPCPU_INLINE unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
__HIPCPU_INLINE unsigned long long __activemask() { return __ballot(1); }
__HIPCPU_INLINE int __any(int predicate) { return __ballot(predicate) != 0; }
__HIPCPU_INLINE int __all(int predicate) { return __ballot(!predicate) == 0; }
__HIPCPU_INLINE void __syncwarp(__hipcpu::Mask = ~0ull) { __hipcpu_meet(__hipcpu::WavefrontBarrier, 0, 0); }

template <class T> unsigned long long __match_any(T value) {
    static_assert(sizeof(T) <= 8, "a match compares at most 8 bytes");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return __hipcpu_meet(__hipcpu::Match, bits, 0);
}
template <class T> unsigned long long __match_all(T value, int* all_equal) {
    const unsigned long long equal = __match_any(value);
    *all_equal = equal == __activemask();
    return *all_equal ? equal : 0;
}

#define __HIPCPU_SHUFFLE(name, kind, Operand)                                                                     \
    template <class T> __HIPCPU_INLINE __hipcpu::Shuffled<T> name(T value, Operand operand, int width = warpSize) { \
        static_assert(sizeof(T) <= sizeof(__hipcpu::u64), "a shuffle moves at most 8 bytes");                     \
        __hipcpu::Word<T> bits = 0;                                                                               \
        __builtin_memcpy(&bits, &value, sizeof value);                                                            \
        bits = __hipcpu_shuffle(__hipcpu::kind, bits, operand, width);                                            \
        __builtin_memcpy(&value, &bits, sizeof value);                                                            \
        return value;                                                                                             \
    }
__HIPCPU_SHUFFLE(__shfl, ShuffleIndex, int) __HIPCPU_SHUFFLE(__shfl_xor, ShuffleXor, int)
__HIPCPU_SHUFFLE(__shfl_up, ShuffleUp, unsigned) __HIPCPU_SHUFFLE(__shfl_down, ShuffleDown, unsigned)

// HIP requires the mask to name the lanes that make the call with it, and traps otherwise.
#ifndef NDEBUG
#define __HIPCPU_CHECK_MASK(mask)                                                      \
    if (const __hipcpu::u64 own = mask.bits & ~0ull >> (64 - warpSize); __match_any(own) != own) \
    __hipcpu_abort("the mask of a _sync function does not name exactly the lanes that call it")
#else
#define __HIPCPU_CHECK_MASK(mask)
#endif

__HIPCPU_INLINE unsigned long long __ballot_sync(__hipcpu::Mask mask, int predicate) {
    __HIPCPU_CHECK_MASK(mask);
    return __ballot(predicate) & mask.bits;
}
__HIPCPU_INLINE int __any_sync(__hipcpu::Mask mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
__HIPCPU_INLINE int __all_sync(__hipcpu::Mask mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
template <class T> unsigned long long __match_any_sync(__hipcpu::Mask mask, T value) {
    __HIPCPU_CHECK_MASK(mask);
    return __match_any(value) & mask.bits;
}
template <class T>
unsigned long long __match_all_sync(__hipcpu::Mask mask, T value, int* all_equal) {
    __HIPCPU_CHECK_MASK(mask);
    return __match_all(value, all_equal);
}
#define __HIPCPU_MASKED(name)                                                                \
    template <class T> __HIPCPU_INLINE T name##_sync(__hipcpu::Mask mask, T value, int lane, int width = warpSize) { \
        __HIPCPU_CHECK_MASK(mask);                                                           \
        return name(value, lane, width);                                                     \
    }
__HIPCPU_MASKED(__shfl) __HIPCPU_MASKED(__shfl_up) __HIPCPU_MASKED(__shfl_down) __HIPCPU_MASKED(__shfl_xor)
