#include <hip/hip_runtime.h>

#include "horner.h"

extern "C" __global__ void polynomial(const float* coefficients, unsigned count, float* values,
                                      unsigned long long length) {
    const unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length) values[i] = horner(coefficients, count, values[i]);
}
