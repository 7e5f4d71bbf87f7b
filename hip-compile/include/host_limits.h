// Follows the host's <limits>, which would give 0 as the largest `__half`.
#if !defined(__HIP_RS_HOST_LIMITS) && defined(__AMDGCN__)
#define __HIP_RS_HOST_LIMITS
struct __half;
template <> struct std::numeric_limits<__half> { static constexpr bool is_specialized = false; };
#endif
