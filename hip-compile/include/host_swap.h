// Follows the host's <utility>, whose own versions of these cannot run on a device until C++20.
#if !defined(__HIP_RS_HOST_SWAP) && __cplusplus <= 201703L
#define __HIP_RS_HOST_SWAP
namespace std {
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
}  // namespace std
#endif
