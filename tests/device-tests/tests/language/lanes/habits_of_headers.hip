// expect: [64, 3, 2, 1, 5, 1, 9, 1]
struct __half;
#include <hip/hip_fp16.h>
struct Two {
    __device__ constexpr operator int() const { return 2; }
};
struct Pair {
    int first, second;
    __device__ operator int() const { return first; }
};
struct Named : Pair {};
__device__ Pair max(Pair a, Pair b) { return {max(a.first, b.first), max(a.second, b.second)}; }
template <class T> __device__ const T& min(const T& a, const T& b) { return b < a ? b : a; }
#if defined(__HIP_PLATFORM_AMD__) && HIP_VERSION_MAJOR >= 5
constexpr int tile = 64;
#else
constexpr int tile = 32;
#endif
extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, 64), amdgpu_waves_per_eu(1))) void k(int* out) {
    __shared__ __half cell;
    if (threadIdx.x) return;
    volatile __half& far = cell;
    far = static_cast<__half_raw>(__half(5.f));
    out[0] = tile;
    out[1] = max(__half(3.f), 1.f);
    out[2] = min(7, Two());
    out[3] = isnan(__saturatef(__int_as_float(out[7] - 1)));
    out[4] = (float)__half(static_cast<__half_raw>(far));
    out[5] = make_float4(1, 2, 3, 4) + 1.f == make_float4(2, 3, 4, 5);
    out[6] = max(Pair{1, 9}, Named{{5, 2}}).second;
    out[7] = min(__int_as_float(out[7] - 1), 1.f);
}
