#pragma once

// The polynomial with these coefficients, the highest first, at x.
__device__ inline float horner(const float* coefficients, unsigned count, float x) {
    float sum = 0;
    for (unsigned i = 0; i < count; ++i) sum = sum * x + coefficients[i];
    return sum;
}
