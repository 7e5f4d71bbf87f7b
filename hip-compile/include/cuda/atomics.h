// The atomic functions, for just the types that CUDA has. Sources often define the others for themselves.

namespace __cuda {
// Replaces a value of 16 or 32 bits by `next` of it, and returns the old one.
template <class T, class Next> __device__ inline T __update(T* address, Next next) {
    __Bits<T>* const word = (__Bits<T>*)address;
    __Bits<T> seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(word, &seen, __bits_of<T>(next(__builtin_bit_cast(T, seen))), false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
    return __builtin_bit_cast(T, seen);
}
}  // namespace __cuda

// HIP has no `_block` forms, and the wider scope serves for them.
#define __CUDA_SCOPES(name, T, parameters, arguments, system)                                      \
    __CUDA_DEVICE T name parameters { return __hip_own_##name arguments; }                         \
    __CUDA_DEVICE T name##_block parameters { return __hip_own_##name arguments; }                 \
    __CUDA_DEVICE T name##_system parameters { return __hip_own_##name##system arguments; }
#define __CUDA_ATOMIC(name, T) __CUDA_SCOPES(name, T, (T* address, T value), (address, value), _system)
#define __CUDA_SWAP(T) __CUDA_SCOPES(atomicCAS, T, (T* address, T expected, T value), (address, expected, value), _system)
#define __CUDA_INTEGER_ATOMICS(T)                                                                  \
    __CUDA_ATOMIC(atomicAdd, T) __CUDA_ATOMIC(atomicExch, T) __CUDA_SWAP(T)                        \
    __CUDA_ATOMIC(atomicMin, T) __CUDA_ATOMIC(atomicMax, T)                                        \
    __CUDA_ATOMIC(atomicAnd, T) __CUDA_ATOMIC(atomicOr, T) __CUDA_ATOMIC(atomicXor, T)
__CUDA_INTEGER_ATOMICS(int) __CUDA_INTEGER_ATOMICS(unsigned) __CUDA_INTEGER_ATOMICS(unsigned long long)
__CUDA_ATOMIC(atomicSub, int) __CUDA_ATOMIC(atomicSub, unsigned)
__CUDA_ATOMIC(atomicAdd, float) __CUDA_ATOMIC(atomicExch, float)
#if __CUDA_ARCH_LIST__ >= 600
__CUDA_ATOMIC(atomicAdd, double)
#endif

// HIP has these for the device's scope alone.
#define __CUDA_DEVICE_ATOMIC(name, T)                                                         \
    __CUDA_DEVICE T name(T* address, T value) { return __hip_own_##name(address, value); }    \
    __CUDA_DEVICE T name##_block(T* address, T value) { return name(address, value); }
__CUDA_DEVICE_ATOMIC(atomicInc, unsigned) __CUDA_DEVICE_ATOMIC(atomicDec, unsigned)
__CUDA_DEVICE_ATOMIC(atomicMin, long long) __CUDA_DEVICE_ATOMIC(atomicMax, long long)

#define __CUDA_SIGNED_BITS(name) \
    __CUDA_DEVICE long long name(long long* address, long long value) { return name((__cuda::__u64*)address, value); }
__CUDA_SIGNED_BITS(atomicAnd) __CUDA_SIGNED_BITS(atomicOr) __CUDA_SIGNED_BITS(atomicXor)

__CUDA_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}
