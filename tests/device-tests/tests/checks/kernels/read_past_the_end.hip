// fault: offset 32 of the 32 bytes
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const int next = t == 7 ? out[t + 1] : 0; // here
    out[t] = next != 0;
}
