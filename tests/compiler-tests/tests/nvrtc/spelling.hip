// Uses each part of the prelude. It is compiled, not run.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>

static_assert(sizeof(double4) == 32 && alignof(double4) == 32 && alignof(float3) == 4, "");
static_assert(sizeof(__half) == 2 && alignof(__half2) == 4 && sizeof(__hip_bfloat16) == 2, "");
static_assert(sizeof(__ballot(1)) == 8, "");

extern "C" __global__ __launch_bounds__(128, 2) void vectors(float4* a, int3* b, uchar2* c, double1* d) {
    __shared__ float4 staged[4];
    staged[hipThreadIdx_x % 4] = __ldg(a);
    a[0] = 2.0f * staged[1] + make_float4(1, 2, 3, 4) / a[1] - float4{1, 2, 3, 4};
    a[1] *= 3;
    const uint3 index = threadIdx;
    b[0] = (~b[1] << 2) % make_int3(index.x, 2, 3) ^ -b[2];
    c[0] = c[1] == c[2] ? uchar2(make_int2(1, 2)) : make_uchar2(a[0][2], 1);
    d[0] += make_double1(1.0);
}

extern "C" __global__ void wavefront(double* d, __half* h, unsigned long long* masks) {
    HIP_DYNAMIC_SHARED(float, scratch)
    scratch[__lane_id()] = __shfl(1.0f, 3) + __shfl_up(1, 1, 8);
    for (int step = warpSize / 2; step > 0; step /= 2) *d += __shfl_down(*d, step);
    *h = __shfl_xor(*h, 1);
    *masks = __ballot(*d > 0) + __any(1) + __all(0) + __activemask() + __match_any(2) + wall_clock64();
}

extern "C" __global__ void narrow(__half* h, __half2* h2, __hip_bfloat16* b, hip_bfloat16* old, float* f) {
    h[0] = h[1] * h[2] + __float2half(*f) - __hfma(h[0], h[1], h[2]) / hsqrt(h[3]);
    h[1] += 1;
    h[2] = 0.5;
    h[3] = h[0] < h[1] ? __hmax(h[0], __hadd(h[1], h[2])) : __float2half_rz(h[0] * 2.0f);
    h2[0] = __hfma2(h2[1], __floats2half2_rn(1, 2), h2[2] * h2[3]);
    b[0] = b[1] * __float2bfloat16(__half2float(h[0]));
    old[0] += old[1] * hip_bfloat16(*f);
    *f = __bfloat162float(b[0]) + __half22float2(*h2).y + (int)h[0] + __half_as_ushort(h[1]) + old[0];
}

extern "C" __global__ void atomics(float* f, double* d, unsigned long* u) {
    atomicMax(f, atomicSub(f, 1.0f));
    atomicMin(d, atomicExch(d, unsafeAtomicAdd(d, 1.0)));
    atomicCAS(u, atomicAdd(u, 1ul), 2ul);
    if (*f < 0) abort();
}
