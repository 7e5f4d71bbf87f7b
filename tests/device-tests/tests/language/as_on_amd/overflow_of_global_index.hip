// expect: [345, 590, -461, -216, 29, 274, -777, -532]
// A generator's seed is the global index, whose sign AMD's optimiser does not know.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int h = i * 1103515245 + 12345;
    out[t] = h % 1000;
}
