// Atomic functions. Like HIP's, they are relaxed and return the old value.
#pragma GCC system_header

namespace __hipcpu {
template <class T, class Update> inline T update(T* address, Update next) {
    T old, value;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do value = next(old);
    while (!__atomic_compare_exchange(address, &old, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return old;
}
template <class T> using Atomic = If<is_number<T> && sizeof(T) >= 4, T>;
}  // namespace __hipcpu

#define __HIPCPU_ATOMIC(name, ...)                                                    \
    template <class T> inline T name(T* address, __hipcpu::Atomic<T> value) { __VA_ARGS__ } \
    template <class T> inline T name##_system(T* address, __hipcpu::Atomic<T> value) { \
        return name(address, value);                                                  \
    }

__HIPCPU_ATOMIC(atomicAdd,
    if constexpr (__hipcpu::is_integer<T>) return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
    else return __hipcpu::update(address, [=](T old) { return old + value; });)
__HIPCPU_ATOMIC(atomicSub,
    if constexpr (__hipcpu::is_integer<T>) return __atomic_fetch_sub(address, value, __ATOMIC_RELAXED);
    else return atomicAdd(address, -value);)
__HIPCPU_ATOMIC(atomicExch, T old; __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED); return old;)
__HIPCPU_ATOMIC(atomicMin, return __hipcpu::update(address, [=](T old) { return value < old ? value : old; });)
__HIPCPU_ATOMIC(atomicMax, return __hipcpu::update(address, [=](T old) { return value > old ? value : old; });)
__HIPCPU_ATOMIC(atomicAnd, return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicOr, return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicXor, return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicInc, return __hipcpu::update(address, [=](T old) { return old >= value ? 0 : old + 1; });)
__HIPCPU_ATOMIC(atomicDec,
    return __hipcpu::update(address, [=](T old) { return old == 0 || old > value ? value : old - 1; });)
__HIPCPU_ATOMIC(unsafeAtomicAdd, return atomicAdd(address, value);)
__HIPCPU_ATOMIC(safeAtomicAdd, return atomicAdd(address, value);)

template <class T> inline T atomicCAS(T* address, __hipcpu::Exactly<T> expected, __hipcpu::Exactly<T> value) {
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}
template <class T>
inline T atomicCAS_system(T* address, __hipcpu::Exactly<T> expected, __hipcpu::Exactly<T> value) {
    return atomicCAS(address, expected, value);
}
