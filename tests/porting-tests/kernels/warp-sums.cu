#include "sum.cuh"

extern "C" __global__ void sums(int* values) { values[threadIdx.x] = scaled_sum_of_warp(values[threadIdx.x]); }
