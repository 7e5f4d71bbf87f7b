// Lets the host ask which of a kernel's first 64 arguments are pointers: the answer is the number
// in the mangled name of `__hip_answer`.
#pragma once

template <unsigned long long> __global__ void __hip_answer() {}

template <class...> struct __hip_pointers { static constexpr unsigned long long __mask = 0; };
template <class First, class... Rest> struct __hip_pointers<First, Rest...> {
    static constexpr unsigned long long __mask = __hip_pointers<Rest...>::__mask << 1;
};
template <class First, class... Rest> struct __hip_pointers<First*, Rest...> {
    static constexpr unsigned long long __mask = __hip_pointers<Rest...>::__mask << 1 | 1;
};
template <class First, class... Rest>
struct __hip_pointers<First&, Rest...> : __hip_pointers<First*, Rest...> {};

template <class... Arguments> __hip_pointers<Arguments...> __hip_signature(void (*)(Arguments...));
