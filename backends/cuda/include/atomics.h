// The atomic functions that HIP has beyond CUDA's.
#pragma once

namespace __hip {
template <class Bits, class T, class Choose> inline T atomic_choose(T* address, T value, Choose wins) {
    Bits* const word = (Bits*)address;
    Bits seen = *(volatile Bits*)word;
    while (wins(value, bit_cast<T>(seen))) {
        const Bits found = atomicCAS(word, seen, bit_cast<Bits>(value));
        if (found == seen) break;
        seen = found;
    }
    return bit_cast<T>(seen);
}
}  // namespace __hip

#define __hip_float_atomics(T, Bits)                                                            \
    inline T atomicSub(T* address, T value) { return atomicAdd(address, -value); }              \
    inline T safeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }           \
    inline T unsafeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }         \
    inline T atomicMin(T* address, T value) {                                                   \
        return __hip::atomic_choose<Bits>(address, value, [](T a, T b) { return a < b; });      \
    }                                                                                           \
    inline T atomicMax(T* address, T value) {                                                   \
        return __hip::atomic_choose<Bits>(address, value, [](T a, T b) { return a > b; });      \
    }                                                                                           \
    inline T atomicCAS(T* address, T expected, T value) {                                       \
        return __hip::bit_cast<T>(                                                              \
            atomicCAS((Bits*)address, __hip::bit_cast<Bits>(expected), __hip::bit_cast<Bits>(value))); \
    }
__hip_float_atomics(float, unsigned)
__hip_float_atomics(double, unsigned long long)

inline double atomicExch(double* address, double value) {
    return __longlong_as_double(atomicExch((unsigned long long*)address, __double_as_longlong(value)));
}
inline unsigned long long atomicSub(unsigned long long* address, unsigned long long value) {
    return atomicAdd(address, 0 - value);
}

#ifdef __LP64__
#define __hip_long_atomic(name)                                                  \
    inline unsigned long name(unsigned long* address, unsigned long value) {     \
        return name((unsigned long long*)address, (unsigned long long)value);    \
    }
__hip_long_atomic(atomicAdd) __hip_long_atomic(atomicSub) __hip_long_atomic(atomicExch)
__hip_long_atomic(atomicMin) __hip_long_atomic(atomicMax)
__hip_long_atomic(atomicAnd) __hip_long_atomic(atomicOr) __hip_long_atomic(atomicXor)
inline unsigned long atomicCAS(unsigned long* address, unsigned long expected, unsigned long value) {
    return atomicCAS((unsigned long long*)address, expected, value);
}
#endif
