// Runs one matrix instruction. A lane's row has eight words for A, eight for B and 32 for C and D.
#include <hip/hip_runtime.h>

#define VECTOR(T, length) T __attribute__((vector_size(length * sizeof(T))))

#define KERNEL(name, Input, Output, ...)                    \
    extern "C" __global__ void name(unsigned* rows) {       \
        unsigned* row = rows + threadIdx.x * 48;            \
        Input a, b;                                         \
        Output c;                                           \
        __builtin_memcpy(&a, row, sizeof a);                \
        __builtin_memcpy(&b, row + 8, sizeof b);            \
        __builtin_memcpy(&c, row + 16, sizeof c);           \
        c = __VA_ARGS__;                                    \
        __builtin_memcpy(row + 16, &c, sizeof c);           \
    }
