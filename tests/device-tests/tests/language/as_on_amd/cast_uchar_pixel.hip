// expect: [0, 255, 255, 44, 255, 236, 112, 0]
// A pixel is stored without a clamp.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {255.9f, 256.f, 300.f, -1.f, -20.f, 1e10f, NAN, 70000.f};
    const unsigned char pixel = (unsigned char)(x[t] * (1 + z));
    __shared__ unsigned char row[8];
    row[t] = pixel;
    __syncthreads();
    out[t] = row[t ^ 1];
}
