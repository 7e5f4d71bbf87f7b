// expect: [3, 4, 5, 6, 7, 8, 9, 10]
// Under hipcc, hip_runtime.h brings all of these.
#include <hip/hip_runtime.h>
extern "C" __global__ void k(int* out) {
    const bool holds = INT_MAX == std::numeric_limits<int>::max() && INFINITY > M_E;
    out[threadIdx.x] = holds * (std::min<int>(threadIdx.x, 100) + int(M_PI));
}
