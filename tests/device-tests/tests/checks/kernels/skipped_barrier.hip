// fault: only 7 of the block's 8 threads
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t != 3) __syncthreads(); // here
}
