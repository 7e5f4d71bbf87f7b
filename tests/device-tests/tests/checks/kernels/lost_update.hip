// fault: in a data race with the write
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int sum;
    if (t == 0) sum = 0;
    __syncthreads();
    sum += 1; // here
    __syncthreads();
    out[t] = sum;
}
