// expect: [85, 86, 87, 88, 85, 86, 87, 88]
// The attributes that __constant__ and __device__ stand for, written out.
__attribute__((constant)) int table[4] = {5, 6, 7, 8};
__attribute__((device)) int counter;
__attribute__((device)) inline int bump() { return atomicAdd(&counter, 1); }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    bump();
    __syncthreads();
    out[t] = table[t % 4] + 10 * counter;
}
