// fault: data race
extern "C" __global__ void k(int* out) {
    if (threadIdx.x == 0) out[1] = out[0]; // here
    if (threadIdx.x == 1) out[0] = 0;
    if (threadIdx.x == 1) out[0] = 5; // and here
}
