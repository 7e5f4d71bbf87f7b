// What HIP's compiler has built in and NVRTC lacks. Every function here is a device function,
// because NVRTC runs with --device-as-default-execution-space.
#pragma once

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIPCC_RTC__ 1
#define __HIP_DEVICE_COMPILE__ 1

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

// HIP's second bound counts wavefronts for each SIMD unit, which means nothing here.
#undef __launch_bounds__
#define __hip_first(first, ...) first
#define __launch_bounds__(...) __attribute__((launch_bounds(__hip_first(__VA_ARGS__, 0))))

#define __builtin_trap() __trap()
#define __builtin_memcpy memcpy
#define __builtin_memset memset
#define __builtin_popcount __popc
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzll __clzll
#define __builtin_ctz(bits) (__ffs(bits) - 1)
#define __builtin_ctzll(bits) (__ffsll(bits) - 1)
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

inline void abort() { __trap(); }

inline long long wall_clock64() {
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

namespace __hip {
// `Same<T>` is T, in a place from which T is not deduced.
template <class T> struct Box { using Type = T; };
template <class T> using Same = typename Box<T>::Type;

template <class To, class From> inline To bit_cast(From value) {
    To result;
    memcpy(&result, &value, sizeof result);
    return result;
}
}  // namespace __hip

#include "hip/detail/atomics.h"
#include "hip/detail/probe.h"
#include "hip/detail/vectors.h"
#include "hip/detail/wavefront.h"
#include "hip/detail/half.h"
