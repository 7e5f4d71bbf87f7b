// fault: offset 32 of the 32 bytes
typedef int Eight __attribute__((vector_size(32)));
extern "C" __global__ void k(int* out) {
    const Eight next = *(Eight*)(out + 8); // here
    out[threadIdx.x] = next[0];
}
