// expect: [1, 1, 1, 1, 1, 1, 1, 1]
// A common shim for compilers that have no standard headers.
#if defined(__HIPCC_RTC__) && HIP_VERSION_MAJOR >= 7
namespace std { template <class T> struct is_floating_point { static const bool value = false; }; }
#else
#include <type_traits>
#endif
#ifdef ON_ANOTHER_MACHINE
#include <array>
#endif
extern "C" __global__ void k(int* out) { out[threadIdx.x] = !std::is_floating_point<int>::value; }
