// fault: in a data race
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 0) out[1 + blockIdx.x] = 10; // and here
    __threadfence_block();
    if (t == 0 && atomicAdd(out, 1) == 2) out[7] = out[1] + out[2] + out[3]; // here
}
