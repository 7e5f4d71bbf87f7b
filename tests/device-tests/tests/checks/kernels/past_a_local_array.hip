// fault: overran a local array
__device__ int last() {
    int values[4];
    for (int i = 0; i < 100000; ++i) values[i] = i; // here
    return values[3];
}
extern "C" __global__ void k(int* out) { out[threadIdx.x] = last(); }
