// fault: out of bounds, at offset 7 of a shared array of 7 bytes
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ char bytes[7];
    bytes[t] = t; // here
}
