// cuda.h, cuda_runtime.h and their parts. What they declare is built in, as it is under nvcc.
#define CUDA_VERSION (1000 * __CUDACC_VER_MAJOR__ + 10 * __CUDACC_VER_MINOR__)
#ifndef CUDART_VERSION
#define CUDART_VERSION CUDA_VERSION
#endif
