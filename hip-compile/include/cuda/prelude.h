// What CUDA has built in, for a toolchain that has read HIP's headers. Where one of HIP's names is
// defined again, src/cuda/names.rs has moved HIP's to `__hip_own_NAME`.
//
// The headers that a source includes for itself see its macros, so those use reserved names.

#if __HIP_RS_CUDA_FLUSHES && defined(__HIP_CPU_DEVICE__)
#error "the CPU device cannot flush subnormal floats, as --ftz=true asks"
#endif

#define __CUDA_DEVICE __device__ __forceinline__
#define __CUDA_ANYWHERE __host__ __device__ __forceinline__

#include <__hip_rs/cuda/rounding.h>
#include <__hip_rs/cuda/vectors.h>
#if defined(__AMDGCN__) && !defined(__HIP_CPU_DEVICE__) && defined(__HIP_DEVICE_COMPILE__)
#include <__hip_rs/cuda/amd.h>
#else
#include <__hip_rs/cuda/portable.h>
#endif
#include <__hip_rs/cuda/intrinsics.h>
#include <__hip_rs/cuda/simd.h>
#include <__hip_rs/cuda/warp.h>
#include <__hip_rs/cuda/atomics.h>
#ifndef __HIPCC_RTC__
#include <__hip_rs/cuda/host.h>
#else
typedef struct CUstream_st* cudaStream_t;
#endif

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 8
#define __CUDACC_VER_BUILD__ 0
#ifdef __HIP_DEVICE_COMPILE__
#define __CUDA_ARCH__ __CUDA_ARCH_LIST__
#endif
#define __grid_constant__
#define __maxnreg__(count)
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))

// HIP's second bound counts wavefronts for each SIMD unit, where CUDA's counts blocks.
#ifndef __HIP_CPU_DEVICE__
#undef __launch_bounds__
#define __launch_bounds__(...) __CUDA_MOST_THREADS(__VA_ARGS__, )
#define __CUDA_MOST_THREADS(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#endif

// A source with a path for each language must take CUDA's.
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef __HIP_PLATFORM_AMD__
