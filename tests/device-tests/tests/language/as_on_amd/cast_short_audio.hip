// expect: [-32768, -32768, 16384, -16384, 0, -1, 16384, 0]
// 16-bit audio samples that overflow.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {1.f, -1.f, 1.5f, -1.5f, 1e6f, -1e6f, NAN, .5f};
    __shared__ short pcm[8];
    pcm[t] = (short)(x[t] * (32768 + z));
    __syncthreads();
    out[t] = pcm[t ^ 1];
}
