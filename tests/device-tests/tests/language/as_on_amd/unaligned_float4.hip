// expect: [38, 33, 28, 23, 18, 13, 8, 3]
// A float4 load from a row whose length is not a multiple of 4.
__device__ float rows[48], copy[32];
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    for (int i = 0; i < 5; ++i) rows[t * 5 + i] = t * 5 + i;
    __syncthreads();
    ((float4*)copy)[t] = *(const float4*)(rows + t * (5 + z));
    __syncthreads();
    out[t] = copy[(7 - t) * 4 + 3];
}
