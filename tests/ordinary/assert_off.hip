// expect: [1, 1, 1, 1, 1, 1, 1, 1]
// define: NDEBUG=1
#include <assert.h>
__device__ int count(int n) { assert(++n < 0); return n; }
#undef NDEBUG
#include <assert.h>
extern "C" __global__ void k(int* out) {
    int n = count(0);
    assert(++n > 0);
    out[threadIdx.x] = n;
}
