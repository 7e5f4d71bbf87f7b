// Makes the host's C++ library answer a kernel as the other headers here do.
#include <limits>
#include <utility>

namespace std {

// The library's own are for the host alone until C++20.
#if __cplusplus <= 201703L
template <class _T> __attribute__((device)) void swap(_T& __a, _T& __b) {
    _T __old = std::move(__a);
    __a = std::move(__b);
    __b = std::move(__old);
}
template <class _T, class _U = _T> __attribute__((device)) _T exchange(_T& __place, _U&& __next) {
    _T __old = std::move(__place);
    __place = std::forward<_U>(__next);
    return __old;
}
#endif

// The library would give 0 as the largest `__half`.
#if defined(__AMDGCN__) && !defined(__HIP_RS_OWN_LIMITS)
template <> struct numeric_limits<__half> { static constexpr bool is_specialized = false; };
#endif

}  // namespace std
