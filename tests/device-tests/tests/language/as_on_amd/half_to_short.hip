// expect: [0, 10000, 20000, 30000, 32767, 32767, 32767, 32767]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    __shared__ short stored[8];
    stored[t] = (short)__float2half(10000.f * (t + z));
    __syncthreads();
    out[7 - t] = stored[7 - t];
}
