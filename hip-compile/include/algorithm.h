#ifndef __HIP_RS_ALGORITHM
#define __HIP_RS_ALGORITHM

#include <__hip_rs/utility.h>

// The brackets keep a source's own `min` and `max` macros out.
namespace std {
template <class _T> __HIP_RS_FUNCTION const _T&(min)(const _T& __a, const _T& __b) { return __b < __a ? __b : __a; }
template <class _T> __HIP_RS_FUNCTION const _T&(max)(const _T& __a, const _T& __b) { return __a < __b ? __b : __a; }
template <class _T, class _Less> __HIP_RS_FUNCTION const _T&(min)(const _T& __a, const _T& __b, _Less __less) {
    return __less(__b, __a) ? __b : __a;
}
template <class _T, class _Less> __HIP_RS_FUNCTION const _T&(max)(const _T& __a, const _T& __b, _Less __less) {
    return __less(__a, __b) ? __b : __a;
}
template <class _T> __HIP_RS_FUNCTION const _T&(clamp)(const _T& __x, const _T& __low, const _T& __high) {
    return __x < __low ? __low : __high < __x ? __high : __x;
}
}  // namespace std

#endif
