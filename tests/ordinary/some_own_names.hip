// expect: [9, 10, 11, 12, 13, 14, 15, 16]
// Every toolchain has at least one of the two as another type.
#include <hip/hip_fp16.h>
typedef unsigned long uint64_t;
using int64_t = long long;
extern "C" __global__ void k(int* out) { out[threadIdx.x] = threadIdx.x + sizeof(uint8_t) + int64_t(uint64_t(8)); }
