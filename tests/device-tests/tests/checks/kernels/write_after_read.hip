// fault: in a data race with the read
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    tile[t] = t;
    __syncthreads();
    const int next = tile[(t + 1) % 8]; // and here
    tile[t] = next; // here
}
