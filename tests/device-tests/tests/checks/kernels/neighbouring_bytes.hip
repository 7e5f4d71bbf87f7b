// expect: [50462976, 117835012, 0, 0, 0, 0, 0, 0]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t < 2) out[t] = 0;
    __syncthreads();
    reinterpret_cast<char*>(out)[t] = t;
}
