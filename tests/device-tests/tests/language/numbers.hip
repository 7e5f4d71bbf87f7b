#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>

// Each of these reads its inputs from the start of a row and overwrites the row.

extern "C" __global__ void float_maths(float* row) {
    const float x = row[0], y = row[1];
    const float results[] = {sqrtf(x), rsqrtf(x), expf(x), logf(x), sinf(x), cos(x), tanhf(x), powf(x, y),
                             atan2f(x, y), floorf(y), rintf(x), fabs(y), fminf(x, y), max(x, y),
                             fmaf(x, y, x), fmodf(x, 1.0f), __expf(y), sinpif(x), __saturatef(x)};
    for (float result : results) *row++ = result;
}

extern "C" __global__ void double_maths(double* row) {
    const double x = row[0], y = row[1];
    const double results[] = {sqrt(x), exp(x), log2(x), sin(x), pow(x, y), x / y, ceil(y), copysign(x, y), hypot(x, y)};
    for (double result : results) *row++ = result;
}

extern "C" __global__ void special_values(float* row) {
    const float nan = row[0], infinity = row[1], huge = row[2];
    const int results[] = {isnan(nan), isinf(infinity), isfinite(infinity), signbit(-huge), fmaxf(nan, huge) == huge};
    for (int result : results) *row++ = result != 0;
}

extern "C" __global__ void bit_functions(unsigned* row) {
    const unsigned x = row[0], zero = row[1];
    const unsigned long long wide = (unsigned long long)x << 20;
    const long long results[] = {__popc(x), __popcll(wide), __clz(x), __clz(zero), __clzll(wide), __ffs(x), __ffs(zero),
                                 __brev(x), __umulhi(x, x), __byte_perm(x, zero, 0x4012), min(x, 9u),
                                 __float_as_uint(-__uint_as_float(x)), __float2int_rn(zero + 2.5f)};
    for (long long result : results) *row++ = result;
}

extern "C" __global__ void narrow(unsigned* values) {
    unsigned& value = values[blockIdx.x * blockDim.x + threadIdx.x];
    const float x = __uint_as_float(value);
    value = __half_as_ushort(__float2half(x)) << 16 | __bfloat16_as_ushort(__float2bfloat16(x));
}

extern "C" __global__ void widen(unsigned* values) {
    unsigned& value = values[blockIdx.x * blockDim.x + threadIdx.x];
    value = __float_as_uint(__half2float(__ushort_as_half(value)));
}

extern "C" __global__ void half_arithmetic(__half* row) {
    const __half x = row[0], y = row[1];
    const __half2 pair = __hmul2(__halves2half2(x, y), __halves2half2(y, y));
    const __half results[] = {x + y, x - y, x * y, -x, __hfma(x, y, x), __low2half(pair), __high2half(pair), x < y ? x : y};
    for (__half result : results) *row++ = result;
}

extern "C" __global__ void bfloat16_arithmetic(__hip_bfloat16* row) {
    const __hip_bfloat16 x = row[0], y = row[1];
    const __hip_bfloat16 results[] = {x + y, x - y, __hmul(x, y), -x, __float2bfloat16(__bfloat162float(x) * 3)};
    for (__hip_bfloat16 result : results) *row++ = result;
}

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16, "");
static_assert(alignof(char4) == 4 && alignof(short2) == 4 && alignof(double2) == 16, "");

extern "C" __global__ void float_vectors(float4* row) {
    const float4 a = row[0];
    float4 b = make_float4(a.w, a.z, a.y, a.x);
    row[0] = a + b * 2.0f;
    b -= a;
    row[1] = -b / a;
}

extern "C" __global__ void integer_vectors(int2* row) {
    const int2 a = row[0];
    const uchar4 bytes = make_uchar4(a.x, 200, 3, 4) + make_uchar4(1, 100, 0, 0);
    row[0] = (a % make_int2(4, 4)) ^ make_int2(8, 0);
    row[1] = make_int2(bytes.x + bytes.y, (a == make_int2(7, -9)) + 2 * (a != a));
}

extern "C" __global__ void multiply_then_add(float* row) { row[0] = row[0] * row[1] + row[2]; }
