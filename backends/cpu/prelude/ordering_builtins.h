// AMD's builtins that order work: barriers, fences, atomics with a scope, and hints for its scheduler.

#define __builtin_amdgcn_s_barrier() __syncthreads()

namespace __hipcpu {
// The scopes up to a block are "singlethread", "wavefront" and "workgroup".
inline void fence(int, const char* scope, const char* = "", const char* = "") {
    if (*scope == 's' || *scope == 'w') __threadfence_block();
    else __threadfence();
}
}  // namespace __hipcpu
#define __builtin_amdgcn_fence(...) __hipcpu::fence(__VA_ARGS__)

#define __builtin_amdgcn_s_sleep(...) __hipcpu::pause()

// A thread's accesses end in order here, and these change no result.
#define __builtin_amdgcn_s_waitcnt(...) ((void)0)
#define __builtin_amdgcn_s_setprio(...) ((void)0)
#define __builtin_amdgcn_sched_barrier(...) ((void)0)
#define __builtin_amdgcn_sched_group_barrier(...) ((void)0)
#define __builtin_amdgcn_iglp_opt(...) ((void)0)

// Each acts for the whole system, whatever its scope.
namespace __hipcpu::scoped {
template <class T> struct Unqualified { typedef T type; };
template <class T> struct Unqualified<const T> { typedef T type; };
template <class T> struct Unqualified<volatile T> { typedef T type; };
template <class T> struct Unqualified<const volatile T> { typedef T type; };
template <class T> using Value = typename Unqualified<T>::type;

template <class T> Value<T> load(T* address, int order, int, __HIPCPU_LINE) {
    Value<T> value;
    __atomic_load(address, &value, order);
    return polled(value, line);
}
template <class T> void store(T* address, Value<T> value, int order, int) { __atomic_store(address, &value, order); }
template <class T> Value<T> exchange(T* address, Value<T> value, int order, int, __HIPCPU_LINE) {
    Value<T> old;
    __atomic_exchange(address, &value, &old, order);
    return polled(old, line);
}
template <class T>
bool swap_if(T* address, Value<T>* expected, Value<T> value, int success, int failure, int, __HIPCPU_LINE) {
    return polled(__atomic_compare_exchange(address, expected, &value, false, success, failure), line);
}

#define __HIPCPU_FETCH(name, ...)                                                                  \
    template <class T> Value<T> fetch_##name(T* address, Value<T> value, int order, int, __HIPCPU_LINE) { \
        Value<T> old, next;                                                                        \
        __atomic_load(address, &old, __ATOMIC_RELAXED);                                            \
        do next = __VA_ARGS__;                                                                     \
        while (!__atomic_compare_exchange(address, &old, &next, false, order, __ATOMIC_RELAXED));  \
        return polled(old, line);                                                                  \
    }
// Signed integers must wrap too.
template <class T> auto wrapping(T value) {
    if constexpr (is_integer<T>) return (u64)value;
    else return value;
}
__HIPCPU_FETCH(add, wrapping(old) + value) __HIPCPU_FETCH(sub, wrapping(old) - value)
__HIPCPU_FETCH(min, min(old, value)) __HIPCPU_FETCH(max, max(old, value))
__HIPCPU_FETCH(and, old & value) __HIPCPU_FETCH(or, old | value) __HIPCPU_FETCH(xor, old ^ value)
}  // namespace __hipcpu::scoped

#define __hip_atomic_load __hipcpu::scoped::load
#define __hip_atomic_store __hipcpu::scoped::store
#define __hip_atomic_exchange __hipcpu::scoped::exchange
#define __hip_atomic_compare_exchange_strong __hipcpu::scoped::swap_if
#define __hip_atomic_compare_exchange_weak __hipcpu::scoped::swap_if
#define __hip_atomic_fetch_add __hipcpu::scoped::fetch_add
#define __hip_atomic_fetch_sub __hipcpu::scoped::fetch_sub
#define __hip_atomic_fetch_min __hipcpu::scoped::fetch_min
#define __hip_atomic_fetch_max __hipcpu::scoped::fetch_max
#define __hip_atomic_fetch_and __hipcpu::scoped::fetch_and
#define __hip_atomic_fetch_or __hipcpu::scoped::fetch_or
#define __hip_atomic_fetch_xor __hipcpu::scoped::fetch_xor

// The compiler's own atomics, on which a thread can spin as well.
#define __atomic_load_n(...) __hipcpu::polled(__atomic_load_n(__VA_ARGS__))
#define __atomic_exchange_n(...) __hipcpu::polled(__atomic_exchange_n(__VA_ARGS__))
#define __atomic_compare_exchange_n(...) __hipcpu::polled(__atomic_compare_exchange_n(__VA_ARGS__))
#define __atomic_fetch_add(...) __hipcpu::polled(__atomic_fetch_add(__VA_ARGS__))
#define __atomic_fetch_or(...) __hipcpu::polled(__atomic_fetch_or(__VA_ARGS__))
#define __atomic_compare_exchange(...) __hipcpu::polled(__atomic_compare_exchange(__VA_ARGS__))
#define __scoped_atomic_load_n(...) __hipcpu::polled(__scoped_atomic_load_n(__VA_ARGS__))
#define __sync_fetch_and_add(...) __hipcpu::polled(__sync_fetch_and_add(__VA_ARGS__))
#define __sync_fetch_and_or(...) __hipcpu::polled(__sync_fetch_and_or(__VA_ARGS__))
#define __sync_lock_test_and_set(...) __hipcpu::polled(__sync_lock_test_and_set(__VA_ARGS__))
#define __sync_bool_compare_and_swap(...) __hipcpu::polled(__sync_bool_compare_and_swap(__VA_ARGS__))
#define __sync_val_compare_and_swap(...) __hipcpu::polled(__sync_val_compare_and_swap(__VA_ARGS__))
#define __atomic_load(...) (__hipcpu::pause(), __atomic_load(__VA_ARGS__))
