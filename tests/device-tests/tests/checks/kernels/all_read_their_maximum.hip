// fault: data race
extern "C" __global__ void k(int* out) {
    __shared__ int top;
    if (threadIdx.x == 0) top = 0;
    __syncthreads();
    atomicMax(&top, 9 - (int)threadIdx.x); // here
    out[threadIdx.x] = top; // and here
}
