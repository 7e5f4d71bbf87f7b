// expect: [-1, 0, 0, 0, 0, -1, 0, -1]
// int8 quantisation of a block whose scale is 0.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {0.f, 1.f, -1.f, 0.f, 2.f, -2.f, 1e-3f, 0.f};
    __shared__ signed char q[8];
    q[t] = (signed char)rintf(x[t] / (float)z);
    __syncthreads();
    out[t] = q[t ^ 1];
}
