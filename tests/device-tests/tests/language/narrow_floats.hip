#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>

// `One` and `Two` are a 16-bit float and its pair.
struct Inputs {
    unsigned first;
    One a, b, c;
    Two ab, bc, ca;

    static __device__ One from_bits(unsigned short bits) { return __builtin_bit_cast(One, bits); }
    __device__ Inputs(const unsigned* row)
        : first(row[0]), a(from_bits(row[0])), b(from_bits(row[1])), c(from_bits(row[2])),
          ab(a, b), bc(b, c), ca(c, a) {}

    template <class T> __device__ T added_atomically(T start, T more) {
        __shared__ T cells[128];
        cells[threadIdx.x] = start;
        unsafeAtomicAdd(cells + threadIdx.x, more);
        return cells[threadIdx.x];
    }
};

__device__ unsigned word(float);
__device__ unsigned word(One x) { return word((float)x); }
// Both lanes in one word, so that swapping them shows.
__device__ unsigned word(Two pair) { return word(pair.x) ^ word(pair.y) >> 13; }
