// fault: out of bounds, at offset -4 of a shared array of 64 bytes
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    extern __shared__ int tile[];
    tile[t - 1] = t; // here
}
