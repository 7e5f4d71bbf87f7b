// fault: read 12 bytes
struct Three { int a, b, c; };
__device__ int sum(Three it) { return it.a + it.b + it.c; }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 2) *out = sum(reinterpret_cast<Three*>(out)[t]); // here
}
