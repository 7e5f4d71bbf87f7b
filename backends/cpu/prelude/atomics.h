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

// The types for which AMD has each function.
template <class T, class... Types> constexpr bool is_among = (__is_same(T, Types) || ...);
template <class T> constexpr bool has_counters = is_among<T, unsigned>;
template <class T> constexpr bool has_bits = is_among<T, int, unsigned, unsigned long, u64>;
template <class T> constexpr bool has_fractions = is_among<T, float, double>;
template <class T> constexpr bool has_sums = has_bits<T> || has_fractions<T>;
template <class T> constexpr bool has_extremes = has_sums<T> || is_among<T, long long>;
template <class T> constexpr bool has_swaps = has_sums<T> || is_among<T, unsigned short>;
}  // namespace __hipcpu

#define __HIPCPU_ONLY_IF(has, name) static_assert(__hipcpu::has<T>, "AMD has no " #name " for this type")

#define __HIPCPU_ATOMIC(name, has, ...)                                                                \
    template <class T> __HIPCPU_INLINE T name(T* address, __hipcpu::Atomic<T> value, __HIPCPU_LINE) {  \
        __HIPCPU_ONLY_IF(has, name);                                                                   \
        return __hipcpu::polled([=]() mutable -> T { __VA_ARGS__ }(), line);                           \
    }                                                                                                  \
    template <class T> __HIPCPU_INLINE T name##_system(T* address, __hipcpu::Atomic<T> value, __HIPCPU_LINE) { \
        return name(address, value, line);                                                             \
    }

__HIPCPU_ATOMIC(atomicAdd, has_sums,
    if constexpr (__hipcpu::is_integer<T>) return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
    else return __hipcpu::update(address, [=](T old) { return old + value; });)
__HIPCPU_ATOMIC(atomicSub, has_sums,
    if constexpr (__hipcpu::is_integer<T>) return __atomic_fetch_sub(address, value, __ATOMIC_RELAXED);
    else return atomicAdd(address, -value);)
__HIPCPU_ATOMIC(atomicExch, has_sums, T old; __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED); return old;)
__HIPCPU_ATOMIC(atomicMin, has_extremes,
    return __hipcpu::update(address, [=](T old) { return value < old || old != old ? value : old; });)
__HIPCPU_ATOMIC(atomicMax, has_extremes,
    return __hipcpu::update(address, [=](T old) { return value > old || old != old ? value : old; });)
__HIPCPU_ATOMIC(atomicAnd, has_bits, return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicOr, has_bits, return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicXor, has_bits, return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);)
__HIPCPU_ATOMIC(atomicInc, has_counters,
    return __hipcpu::update(address, [=](T old) { return old >= value ? 0 : old + 1; });)
__HIPCPU_ATOMIC(atomicDec, has_counters,
    return __hipcpu::update(address, [=](T old) { return old == 0 || old > value ? value : old - 1; });)
__HIPCPU_ATOMIC(unsafeAtomicAdd, has_fractions, return atomicAdd(address, value);)
__HIPCPU_ATOMIC(safeAtomicAdd, has_fractions, return atomicAdd(address, value);)

template <class T>
__HIPCPU_INLINE T atomicCAS(T* address, __hipcpu::Exactly<T> expected, __hipcpu::Exactly<T> value, __HIPCPU_LINE) {
    __HIPCPU_ONLY_IF(has_swaps, atomicCAS);
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return __hipcpu::polled(expected, line);
}
template <class T>
__HIPCPU_INLINE T atomicCAS_system(T* address, __hipcpu::Exactly<T> expected, __hipcpu::Exactly<T> value, __HIPCPU_LINE) {
    return atomicCAS(address, expected, value, line);
}
