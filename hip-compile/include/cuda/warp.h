// The warp functions. A wavefront of 64 lanes is two warps, each of which sees only its own half.

constexpr int warpSize = 32;

namespace __cuda {
__CUDA_DEVICE unsigned __vote(int predicate) { return __hip_own___ballot(predicate) >> (__lane_id() & 32); }

// The lanes of `members` that hold the same bits as the caller.
template <class T> __device__ inline unsigned __peers(unsigned members, T value) {
    for (unsigned i = 0; i < 8 * sizeof(T); ++i) {
        const unsigned bit = __bits_of(value) >> i & 1;
        members &= __vote(bit) ^ (bit - 1);
    }
    return members;
}

template <class T, class Operation> __device__ inline T __reduce(unsigned mask, T value, Operation operation) {
    __check_mask(mask);
    const unsigned members = __vote(1) & mask;
    if (members == ~0u) {
        for (int distance = 16; distance; distance /= 2) value = operation(value, __hip_own___shfl_xor(value, distance, 32));
        return value;
    }
    T result = value;
    for (unsigned lane = 0; lane < 32; ++lane) {
        const T other = __hip_own___shfl(value, lane, 32);
        if (members >> lane & 1 && lane != __lane_id() % 32) result = operation(result, other);
    }
    return result;
}
}  // namespace __cuda

__CUDA_DEVICE unsigned __activemask() { return __cuda::__vote(1); }
__CUDA_DEVICE void __syncwarp(unsigned mask = ~0u) { __cuda::__check_mask(mask), __cuda::__sync_wavefront(); }
__CUDA_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
    __cuda::__check_mask(mask);
    return __cuda::__vote(predicate) & mask;
}
__CUDA_DEVICE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__CUDA_DEVICE int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
__CUDA_DEVICE int __uni_sync(unsigned mask, int predicate) {
    const unsigned votes = __ballot_sync(mask, predicate);
    return (votes == 0) | (votes == (__activemask() & mask));
}

// NVIDIA's GPUs read five bits of the lane or the distance.
#define __CUDA_SHUFFLE(name, T, Word, Lane)                                                            \
    __CUDA_DEVICE T name##_sync(unsigned __mask, T __value, Lane __lane, int __width = warpSize) {     \
        __cuda::__check_mask(__mask);                                                                  \
        const Word __word = __hip_own_##name(__cuda::__bits_of(__value) + Word(), __lane & 31, __width); \
        return __builtin_bit_cast(T, __cuda::__Bits<T>(__word));                                       \
    }
#define __CUDA_SHUFFLES(T, Word)                                                             \
    __CUDA_SHUFFLE(__shfl, T, Word, int) __CUDA_SHUFFLE(__shfl_xor, T, Word, int)            \
    __CUDA_SHUFFLE(__shfl_up, T, Word, unsigned) __CUDA_SHUFFLE(__shfl_down, T, Word, unsigned)
#define __CUDA_WARP_FUNCTIONS(T)                                                                                  \
    __CUDA_SHUFFLES(T, __cuda::__Bits<T>)                                                                         \
    __CUDA_DEVICE unsigned __match_any_sync(unsigned mask, T value) { return __cuda::__peers(__ballot_sync(mask, 1), value); } \
    __CUDA_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* are_equal) {                             \
        const unsigned members = __ballot_sync(mask, 1);                                                          \
        *are_equal = __cuda::__peers(members, value) == members;                                                  \
        return *are_equal ? mask : 0;                                                                             \
    }
__CUDA_WARP_FUNCTIONS(int) __CUDA_WARP_FUNCTIONS(unsigned) __CUDA_WARP_FUNCTIONS(long) __CUDA_WARP_FUNCTIONS(unsigned long)
__CUDA_WARP_FUNCTIONS(long long) __CUDA_WARP_FUNCTIONS(unsigned long long)
__CUDA_WARP_FUNCTIONS(float) __CUDA_WARP_FUNCTIONS(double)

#if __CUDA_ARCH_LIST__ < 700
// Before Volta, these worked among the lanes that arrive together.
#define __CUDA_WITHOUT_MASK(name) \
    template <class... Operands> __CUDA_DEVICE auto name(Operands... operands) { return name##_sync(__activemask(), operands...); }
__CUDA_WITHOUT_MASK(__shfl) __CUDA_WITHOUT_MASK(__shfl_up) __CUDA_WITHOUT_MASK(__shfl_down) __CUDA_WITHOUT_MASK(__shfl_xor)
__CUDA_WITHOUT_MASK(__ballot) __CUDA_WITHOUT_MASK(__any) __CUDA_WITHOUT_MASK(__all)
#endif

#define __CUDA_REDUCTION(name, T, ...)                                             \
    __CUDA_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {               \
        return __cuda::__reduce(mask, value, [](T a, T b) -> T { return __VA_ARGS__; }); \
    }
__CUDA_REDUCTION(add, int, 0u + a + b) __CUDA_REDUCTION(min, int, a < b ? a : b) __CUDA_REDUCTION(max, int, a < b ? b : a)
__CUDA_REDUCTION(add, unsigned, a + b) __CUDA_REDUCTION(min, unsigned, a < b ? a : b) __CUDA_REDUCTION(max, unsigned, a < b ? b : a)
__CUDA_REDUCTION(and, unsigned, a & b) __CUDA_REDUCTION(or, unsigned, a | b) __CUDA_REDUCTION(xor, unsigned, a ^ b)
