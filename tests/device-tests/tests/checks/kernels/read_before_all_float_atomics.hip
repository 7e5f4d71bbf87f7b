// fault: data race
extern "C" __global__ void k(int* out) {
    __shared__ float sum;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, 1.f); // here
    if (threadIdx.x == 7) out[0] = sum; // and here
}
