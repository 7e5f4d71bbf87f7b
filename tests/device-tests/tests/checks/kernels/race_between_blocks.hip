// fault: in block (0,0,0), thread (0,0,0), at offset 0
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    out[t] = blockIdx.x + 1; // here
}
