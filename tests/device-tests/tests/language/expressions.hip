// Runs EXPRESSIONS on each row of three words. A module's own file has `Inputs`, whose members they name.

__device__ unsigned word(float x) { return x != x ? 0x7fc00000 : __float_as_uint(x); }
__device__ unsigned word(unsigned x) { return x; }
__device__ unsigned word(int x) { return x; }

struct Row : Inputs {
    __device__ void evaluate(unsigned* results) { EXPRESSIONS }
};

extern "C" __global__ void evaluate(unsigned* rows) {
    unsigned* row = rows + (blockIdx.x * blockDim.x + threadIdx.x) * ROW_LENGTH;
    Row{Inputs(row)}.evaluate(row + 3);
}
