#include <cuda_runtime.h>

#include "sum.cuh"

template <class T> __global__ void sums(const T* values, T* totals) { totals[threadIdx.x] += scaled_sum_of_warp(values[threadIdx.x]); }
template <class T> __global__ void copy(const T* from, T* to) {
#if __CUDA_ARCH__ >= 800
    to[threadIdx.x] = from[threadIdx.x];
#endif
}

#define LAUNCHER(T)                                                                  \
    extern "C" int launch_sums_##T(T* values, int count, cudaStream_t stream) {      \
        T* totals;                                                                   \
        cudaMallocAsync((void**)&totals, count * sizeof(T), stream);                 \
        cudaMemsetAsync(totals, 0, count * sizeof(T), stream);                       \
        sums<<<1, count, 0, stream>>>(values, totals);                               \
        copy<<<1, count>>>(totals, values);                                          \
        cudaFreeAsync(totals, stream);                                               \
        return cudaGetLastError();                                                   \
    }
LAUNCHER(int)
