// fault: out of bounds
__device__ int before[4], middle[4], after[4];
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    before[0] = after[0] = 0;
    middle[t] = t; // here
}
