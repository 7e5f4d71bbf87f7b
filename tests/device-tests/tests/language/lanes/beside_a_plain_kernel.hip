// expect: [13, 13, 13, 10, 10, 10, 10, 10]
__device__ int base = 5;
__constant__ const int table[2] = {0, 1};
struct Twice {
    int value;
    __device__ __noinline__ Twice(int half) : value(2 * half) {}
};
// It has the name of an instruction, and the variable that of a register.
extern "C" __global__ void call(int* out) {
    __shared__ int rax;
    rax = Twice(base).value;
    *out = rax + table[*out];
}
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int add;
    if (t == 0) add = Twice(base).value;
    __syncthreads();
    out[t] = add + (t < 3 ? __popcll(__ballot(1)) : table[0]);
}
