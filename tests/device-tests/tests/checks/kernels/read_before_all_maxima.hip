// fault: data race
// blocks: 3
extern "C" __global__ void k(int* out) {
    if (threadIdx.x == 0) atomicMax(out, 9 - (int)blockIdx.x); // here
    if (threadIdx.x == 0 && blockIdx.x == 2) out[1] = out[0]; // and here
}
