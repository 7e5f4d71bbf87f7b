// A parameter of each kind. Its name says which type the compiler must record.
#include <hip/hip_fp16.h>
#ifndef __HIPCC_RTC__
#include <hip/hip_bfloat16.h>
#elif HIP_VERSION_MAJOR == 5
struct hip_bfloat16 { unsigned short data; };
#endif
#include <stdint.h>
struct Pair { int a; float b; };
typedef const float Real;
enum Kind { one };

extern "C" __global__ void values(signed char Int8, unsigned short Int16, int Int32, uint64_t Int64,
                                  __half F16, float F32, double F64, Pair None, Kind None_, bool None__) {}
namespace outer { namespace inner {
extern "C" __global__ void pointers(const __half* __restrict__ F16, hip_bfloat16* Bf16, Real* F32, volatile double* F64,
                                    uint4* Int32, __half2* F16_, float (*F32_)[4], void* None, float** None_, Pair* None__) {}
} }
__global__ void mangled(const float* __restrict__ F32, long long Int64, __half* F16, float2 F32_) {}
template <class T> __global__ void instance(const T* F64, T F64_) {}
template __global__ void instance<double>(const double*, double);

#define KERNEL(name, T) extern "C" __global__ void name##_by_macro(T* data, T value) {}
KERNEL(made, float)
