#ifndef __HIP_RS_UTILITY
#define __HIP_RS_UTILITY

#include <__hip_rs/type_traits.h>

namespace std {

template <class _T> __HIP_RS_FUNCTION remove_reference_t<_T>&& move(_T&& __x) noexcept {
    return static_cast<remove_reference_t<_T>&&>(__x);
}
template <class _T> __HIP_RS_FUNCTION _T&& forward(remove_reference_t<_T>& __x) noexcept {
    return static_cast<_T&&>(__x);
}
template <class _T> __HIP_RS_FUNCTION _T&& forward(remove_reference_t<_T>&& __x) noexcept {
    return static_cast<_T&&>(__x);
}
template <class _T> __HIP_RS_FUNCTION const _T& as_const(_T& __x) noexcept { return __x; }

#if __cplusplus >= 201402L
template <class _T, class _U = _T> __HIP_RS_FUNCTION _T exchange(_T& __place, _U&& __next) {
    _T __old = std::move(__place);
    __place = std::forward<_U>(__next);
    return __old;
}
template <class _T> __HIP_RS_FUNCTION void swap(_T& __a, _T& __b) { __b = std::exchange(__a, std::move(__b)); }
template <class _T, size_t __n> __HIP_RS_FUNCTION void swap(_T (&__a)[__n], _T (&__b)[__n]) {
    for (size_t __i = 0; __i < __n; ++__i) swap(__a[__i], __b[__i]);
}
#endif

template <class _T, class _U> struct pair {
    typedef _T first_type;
    typedef _U second_type;
    _T first;
    _U second;
    __HIP_RS_FUNCTION pair() : first(), second() {}
    __HIP_RS_FUNCTION pair(const _T& __a, const _U& __b) : first(__a), second(__b) {}
    template <class _A, class _B>
    __HIP_RS_FUNCTION pair(const pair<_A, _B>& __other) : first(__other.first), second(__other.second) {}
};
template <class _T, class _U> __HIP_RS_FUNCTION pair<decay_t<_T>, decay_t<_U>> make_pair(_T&& __a, _U&& __b) {
    return {__a, __b};
}
#define __HIP_RS_COMPARE(__operator, ...) \
    template <class _T, class _U>         \
    __HIP_RS_FUNCTION bool operator __operator(const pair<_T, _U>& __a, const pair<_T, _U>& __b) { return __VA_ARGS__; }
__HIP_RS_COMPARE(==, __a.first == __b.first && __a.second == __b.second)
__HIP_RS_COMPARE(<, __a.first < __b.first || (!(__b.first < __a.first) && __a.second < __b.second))
__HIP_RS_COMPARE(!=, !(__a == __b))
__HIP_RS_COMPARE(>, __b < __a)
__HIP_RS_COMPARE(<=, !(__b < __a))
__HIP_RS_COMPARE(>=, !(__a < __b))
#undef __HIP_RS_COMPARE

template <class _T, _T... __is> struct integer_sequence {
    typedef _T value_type;
    static __HIP_RS_FUNCTION size_t size() noexcept { return sizeof...(__is); }
};
// Doubling keeps the depth of instantiation logarithmic.
template <class, bool> struct __hip_doubled;
template <class _T, _T... __is>
struct __hip_doubled<integer_sequence<_T, __is...>, false>
    : type_identity<integer_sequence<_T, __is..., _T(sizeof...(__is) + __is)...>> {};
template <class _T, _T... __is>
struct __hip_doubled<integer_sequence<_T, __is...>, true>
    : type_identity<integer_sequence<_T, __is..., _T(sizeof...(__is) + __is)..., _T(2 * sizeof...(__is))>> {};
template <class _T, size_t __n>
struct __hip_counted : __hip_doubled<typename __hip_counted<_T, __n / 2>::type, __n % 2 == 1> {};
template <class _T> struct __hip_counted<_T, 0> : type_identity<integer_sequence<_T>> {};

template <class _T, _T __n> using make_integer_sequence = typename __hip_counted<_T, __n>::type;
template <size_t... __is> using index_sequence = integer_sequence<size_t, __is...>;
template <size_t __n> using make_index_sequence = make_integer_sequence<size_t, __n>;
template <class... _Ts> using index_sequence_for = make_index_sequence<sizeof...(_Ts)>;

}  // namespace std

#endif
