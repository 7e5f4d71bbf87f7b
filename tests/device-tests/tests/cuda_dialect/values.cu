// Seeded inputs through the CUDA dialect's functions. expected.txt has their results.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/std/limits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math_constants.h>

typedef unsigned long long u64;
typedef __nv_bfloat16 bf16;
typedef __nv_bfloat162 bf162;

// Which NaN a function gives is not defined, so all count as one.
template <class T> __device__ u64 bits(T x) { return x; }
__device__ u64 bits(float x) { return x != x ? ~0u : __float_as_uint(x); }
__device__ u64 bits(double x) { return x != x ? ~0ull : __double_as_longlong(x); }
__device__ u64 bits(half x) { return (__half_as_ushort(x) & 0x7fff) > 0x7c00 ? 0xffff : __half_as_ushort(x); }
__device__ u64 bits(bf16 x) { return (__bfloat16_as_ushort(x) & 0x7fff) > 0x7f80 ? 0xffff : __bfloat16_as_ushort(x); }
__device__ u64 bits(half2 x) { return bits(x.x) << 32 | bits(x.y); }
__device__ u64 bits(bf162 x) { return bits(x.x) << 32 | bits(x.y); }
__device__ u64 bits(float2 x) { return bits(x.x) << 32 | bits(x.y); }

// A row of values for each expression, and a line with its text.
struct Table {
    u64* values;
    char* names;
    u64 state;

    __device__ Table(u64* values, char* names) : values(values + thread()), names(names), state(thread()) {}
    static __device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

    __device__ __noinline__ void put(const char* name, u64 value) {
        *values = value;
        values += gridDim.x * blockDim.x;
        while (thread() == 0 && *name) *names++ = *name++;
    }

    __device__ __noinline__ u64 random() {
        u64 z = state = state * 6364136223846793005ull + 1442695040888963407ull;
        z = (z ^ z >> 32) * 0xd6e8feb86659fd93ull;
        return z ^ z >> 32;
    }
    // Of any length, and often with a long run of equal bits at its end, which makes ties and limits.
    __device__ __noinline__ u64 integer() {
        const u64 choice = random(), low = (1ull << (choice >> 8) % 64) - 1, value = random();
        const u64 run = choice % 4 == 0 ? value & ~low : choice % 4 == 1 ? value | low : value;
        return (run >> (choice & 4 ? (choice >> 16) % 64 : 0)) ^ (choice & 8 ? ~0ull : 0);
    }
    __device__ __noinline__ u64 floating(int exponent_bits, int fraction_bits) {
        const u64 choice = random(), top = (1 << exponent_bits) - 1, any = choice >> 8, bias = top / 2;
        const u64 exponents[8] = {0, top - any % 2, any, bias + any % 66, bias + any % 44 - 26, bias + any % 20 - 10, bias + any % 4 - 2, bias};
        const u64 fraction = random() >> (64 - fraction_bits), kept = random() % (fraction_bits + 4);
        const u64 dropped = kept < fraction_bits ? fraction_bits - kept : 0;
        return ((choice >> 4 & 1) << exponent_bits | (exponents[choice % 8] & top)) << fraction_bits | fraction >> dropped << dropped;
    }
    __device__ float any_float() { return __uint_as_float(floating(8, 23)); }
    __device__ double any_double() { return __longlong_as_double(floating(11, 52)); }
    __device__ half any_half() { return __ushort_as_half(floating(5, 10)); }
    __device__ bf16 any_bfloat16() { return __ushort_as_bfloat16(floating(8, 7)); }
    // From 1/16 to 4.
    __device__ float moderate() { return (random() % 4032 + 64) / 1024.0f; }
};

#define KERNEL(name) extern "C" __global__ void name(u64* values, char* names)
#define SAME(...) table.put(#__VA_ARGS__ "\n", bits(__VA_ARGS__));
// For what CUDA defines only to within some error.
#define NEAR(error, ...) table.put("~" #error " " #__VA_ARGS__ "\n", bits((float)(__VA_ARGS__)));
#define ROUNDED(name, ...) SAME(name##_rn(__VA_ARGS__)) SAME(name##_rz(__VA_ARGS__)) SAME(name##_rd(__VA_ARGS__)) SAME(name##_ru(__VA_ARGS__))

KERNEL(floats) {
    Table table(values, names);
    const float a = table.any_float(), b = table.any_float(), c = table.any_float(), m = table.moderate();
    const double d = table.any_double(), e = table.any_double();
    const u64 i = table.integer();
#define WITH_INTEGER(name) ROUNDED(__float2##name, a) ROUNDED(__double2##name, d) ROUNDED(__##name##2float, i)
    WITH_INTEGER(int) WITH_INTEGER(uint) WITH_INTEGER(ll) WITH_INTEGER(ull)
    ROUNDED(__double2float, d) ROUNDED(__ll2double, i) ROUNDED(__ull2double, i)
    ROUNDED(__fadd, a, b) ROUNDED(__fsub, a, b) ROUNDED(__fsub, a, a) ROUNDED(__fmul, a, b) ROUNDED(__fdiv, a, b)
    ROUNDED(__frcp, a) ROUNDED(__fsqrt, a) ROUNDED(__fmaf, a, b, c)
    SAME(__fadd_rn(__fmul_rn(a, b), c)) SAME(__fmul_rn(a, c) - b) SAME(__fsub_rn(b * c, a)) SAME(__dadd_rn(__dmul_rn(d, e), d))
    SAME(__frsqrt_rn(a)) SAME(__saturatef(a)) SAME(sqrtf(a)) SAME(a / b) SAME(fmodf(a, m))
    SAME(rintf(a)) SAME(roundf(a)) SAME(fminf(a, b)) SAME(fmaxf(a, b)) SAME(min(a, b)) SAME(max(d, a))
    SAME(__double2hiint(e == e ? e : 0)) SAME(CUDART_PI_F) SAME(CUDART_L2T) SAME(CUDART_SQRT_2_OVER_PI_F) SAME(CUDART_INF_F)
    NEAR(1e-6, expf(m)) NEAR(1e-6, logf(m)) NEAR(1e-6, sinf(m)) NEAR(1e-6, tanhf(m)) NEAR(1e-6, erff(m)) NEAR(1e-6, powf(m, m))
    SAME(sizeof(rsqrt(a) + exp10(a) + sinpi(a) + normcdf(a) + erfinv(a) + j0(a))) NEAR(1e-6, rsqrt(m))
    NEAR(1e-6, rsqrtf(m)) NEAR(1e-6, normcdff(m)) NEAR(1e-6, __fdividef(1, m))
    NEAR(1e-5, __expf(m)) NEAR(1e-5, __logf(m)) NEAR(1e-5, __sinf(m)) NEAR(1e-5, __cosf(m)) NEAR(1e-5, __powf(m, m))
}

KERNEL(integers) {
    Table table(values, names);
    const unsigned a = table.integer(), b = table.random() % 8 ? table.integer() : a, c = table.integer();
    const u64 d = table.integer(), e = table.integer();
    const int s = a, t = b, u = c;
    SAME(__popc(a) - 16) SAME(__popcll(d) - 32) SAME(__ffs(a) - 1) SAME(__ffsll(d) - 1) SAME(__clz(a) - 16) SAME(__clzll(d) - 32)
    SAME(__brev(a)) SAME(__brevll(d)) SAME(__mulhi(s, t)) SAME(__umulhi(a, b)) SAME(__mul64hi(d, e)) SAME(__umul64hi(d, e))
    SAME(__mul24(s, t)) SAME(__umul24(a, b)) SAME(__sad(s, t, c)) SAME(__usad(a, b, c))
    SAME(__hadd(s, t)) SAME(__rhadd(s, t)) SAME(__uhadd(a, b)) SAME(__urhadd(a, b)) SAME(__byte_perm(a, b, c))
    SAME(__funnelshift_l(a, b, c % 70)) SAME(__funnelshift_r(a, b, c % 70))
    SAME(__funnelshift_lc(a, b, c % 70)) SAME(__funnelshift_rc(a, b, c % 70)) SAME(__fns(a, b % 32, u % 6))
    SAME(min(s, b)) SAME(max(a, t)) SAME(min((long long)d, e)) SAME(max(d, e)) SAME(min((unsigned char)a, t) / 2)
    SAME(sizeof(max((unsigned char)a, (unsigned char)b))) SAME(max((short)a, (unsigned char)b) / 2) SAME(min(s, a < b) / 2)
    SAME(umin(s, t)) SAME(llmax(d, e)) SAME(ullmin(d, e)) SAME(cuda::std::numeric_limits<short>::lowest())
    SAME(__dp4a(s, t, u)) SAME(__dp4a(a, b, c)) SAME(__dp4a(make_char4(a, b, c, d), make_char4(e, 1, -2, 3), u))
    SAME(__dp2a_lo(s, t, u)) SAME(__dp2a_lo(a, b, c)) SAME(__dp2a_hi(s, t, u)) SAME(__dp2a_hi(a, b, c))
#define SIMD(name, ...) SAME(name##2(__VA_ARGS__)) SAME(name##4(__VA_ARGS__))
#define SIGNS(name) SIMD(name##s, a, b) SIMD(name##u, a, b)
    SIMD(__vabs, a) SIMD(__vabsss, a) SIMD(__vneg, a) SIMD(__vnegss, a) SIMD(__vhaddu, a, b)
    SIMD(__vadd, a, b) SIMD(__vaddss, a, b) SIMD(__vaddus, a, b) SIMD(__vsub, a, b) SIMD(__vsubss, a, b) SIMD(__vsubus, a, b)
    SIMD(__vcmpeq, a, b) SIMD(__vcmpne, a, b) SIMD(__vseteq, a, b) SIMD(__vsetne, a, b)
    SIGNS(__vavg) SIGNS(__vabsdiff) SIGNS(__vsad) SIGNS(__vmin) SIGNS(__vmax)
    SIGNS(__vcmplt) SIGNS(__vcmple) SIGNS(__vcmpgt) SIGNS(__vcmpge) SIGNS(__vsetlt) SIGNS(__vsetle) SIGNS(__vsetgt) SIGNS(__vsetge)
    SAME(int4{s}.y) SAME(sizeof(float3) * 100 + alignof(float3)) SAME(alignof(char4) * 100 + alignof(short4)) SAME(alignof(double2))
}

#define COMPARED(name) SAME(__h##name(a, b)) SAME(__h##name##2(p, q)) SAME(__hb##name##2(p, q)) SAME(__h##name##2_mask(p, q))
#define ARITHMETIC(name) SAME(__h##name(a, b)) SAME(__h##name##_rn(a, b)) SAME(__h##name##_sat(a, b)) SAME(__h##name##2(p, q))
#define WITH_INTEGER16(format, name) ROUNDED(__##format##2##name, a) ROUNDED(__##name##2##format, i)
#define SIXTEEN_BITS(format, One, Two, Other, error)                                                                          \
    Table table(values, names);                                                                                              \
    const One a = table.any_##format(), b = table.random() % 8 ? table.any_##format() : a, c = table.any_##format();         \
    const One m = table.moderate();                                                                                          \
    const Two p(a, c), q(b, a);                                                                                              \
    const float f = table.any_float();                                                                                       \
    const double d = table.any_double();                                                                                     \
    const u64 i = table.integer();                                                                                           \
    ROUNDED(__float2##format, f) SAME(__float2##format(f)) SAME(__double2##format(d)) SAME(__##format##2float(a))            \
    WITH_INTEGER16(format, short) WITH_INTEGER16(format, ushort) WITH_INTEGER16(format, int)                                 \
    WITH_INTEGER16(format, uint) WITH_INTEGER16(format, ll) WITH_INTEGER16(format, ull)                                      \
    SAME((signed char)a) SAME((unsigned char)a) SAME((short)a) SAME((unsigned short)a) SAME((int)a) SAME((unsigned)a)        \
    SAME((long long)a) SAME((u64)a) SAME((bool)a) SAME((double)a) SAME(Other(a))                                             \
    SAME(One(d)) SAME(One((int)i)) SAME(One(i)) SAME(One((long long)i)) SAME(One((unsigned char)i))                          \
    ARITHMETIC(add) ARITHMETIC(sub) ARITHMETIC(mul) SAME(__hneg(a)) SAME(__habs(a)) SAME(__hadd_rn(__hmul_rn(a, b), c))      \
    SAME(__hfma(a, b, c)) SAME(__hfma_sat(a, b, c)) SAME(__hfma_relu(a, b, c)) SAME(__hfma2(p, q, p)) SAME(__hcmadd(p, q, p)) \
    SAME(__hmax(a, b)) SAME(__hmin(a, b)) SAME(__hmax_nan(a, b)) SAME(__hmin_nan(a, b)) SAME(__hmax2(p, q))                  \
    COMPARED(eq) COMPARED(ne) COMPARED(lt) COMPARED(le) COMPARED(gt) COMPARED(ge)                                            \
    COMPARED(equ) COMPARED(neu) COMPARED(ltu) COMPARED(leu) COMPARED(gtu) COMPARED(geu)                                      \
    SAME(a + b) SAME(a - c) SAME(-a) SAME(a == b) SAME(a != b) SAME(a < b) SAME(p * q) SAME(p == q) SAME(p != q) SAME(p <= q) \
    SAME(__hisnan(a)) SAME(__hisinf(a)) SAME(__hisnan2(p)) SAME(hceil(a)) SAME(hfloor(a)) SAME(hrint(a)) SAME(h2trunc(p))    \
    SAME(__lowhigh2highlow(p)) SAME(__lows2##format##2(p, q)) SAME(__highs2##format##2(p, q)) SAME(__##format##22float2(p))  \
    SAME(__floats2##format##2_rn(f, 1)) SAME(__low2float(p)) SAME(__high2##format##2(p)) SAME(__shfl_xor_sync(~0u, p, 5))    \
    NEAR(error, __hdiv(One(3), m)) NEAR(error, hrcp(m)) NEAR(error, hsqrt(m)) NEAR(error, hrsqrt(m)) NEAR(error, hsin(m))    \
    NEAR(error, hcos(m)) NEAR(error, hexp(m)) NEAR(error, hexp2(m)) NEAR(error, hexp10(m)) NEAR(error, hlog(m))              \
    NEAR(error, hlog2(m)) NEAR(error, hlog10(m))

KERNEL(halves) { SIXTEEN_BITS(half, half, half2, bf16, 1e-3) }
KERNEL(bfloat16s) { SIXTEEN_BITS(bfloat16, bf16, bf162, half, 8e-3) }

#define TO_FP8(name, value, format) \
    SAME(__nv_cvt_##name(value, __NV_NOSAT, format)) SAME(__nv_cvt_##name(value, __NV_SATFINITE, format))
#define FP8(One, Two, Four, format)                                                                                          \
    TO_FP8(float_to_fp8, f, format) TO_FP8(double_to_fp8, d, format) TO_FP8(halfraw_to_fp8, h, format)                       \
    TO_FP8(bfloat16raw_to_fp8, b, format) TO_FP8(float2_to_fp8x2, make_float2(f, h), format)                                 \
    SAME(half(__nv_cvt_fp8_to_halfraw(i, format))) SAME(half2(__nv_cvt_fp8x2_to_halfraw2(i, format)))                        \
    SAME(One(f).__x) SAME(One(d).__x) SAME(One(h).__x) SAME(One(b).__x) SAME(One((int)i).__x) SAME(One(i).__x)               \
    SAME((float)One(f)) SAME((bf16)One(f)) SAME((int)One(f)) SAME((unsigned char)One(f)) SAME((long long)One(f))             \
    SAME((bool)One(f)) SAME(Two(half2(h, half(f))).__x) SAME((float2)Two(make_float2(f, h)))                                 \
    SAME(Four(make_float4(f, h, b, 1)).__x) SAME(((float4)Four(make_float4(f, h, b, 1))).z)

KERNEL(eight_bits) {
    Table table(values, names);
    const float f = table.any_float();
    const double d = table.any_double();
    const half h = table.any_half();
    const bf16 b = table.any_bfloat16();
    const u64 i = table.integer();
    FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
    FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)
}

KERNEL(warps) {
    namespace cg = cooperative_groups;
    Table table(values, names);
    const unsigned lane = threadIdx.x % warpSize, all = ~0u, distance = table.random() % 40;
    const int a = table.random(), few = table.random() % 3;
    const double d = table.any_double();
    // These are the same throughout a warp.
    const unsigned width = 1 << __shfl_sync(all, a, 0) % 6u, some = __shfl_sync(all, a, 1), rare = table.random() % 40 == 0;
    SAME(warpSize) SAME(__shfl_sync(all, a, a)) SAME(__shfl_sync(all, d, a, width)) SAME(__shfl_sync(all, (short)a, 3))
    SAME(__shfl_up_sync(all, a, distance)) SAME(__shfl_up_sync(all, d, distance % 4, width))
    SAME(__shfl_down_sync(all, a, distance)) SAME(__shfl_down_sync(all, d, distance % 4, width))
    SAME(__shfl_xor_sync(all, a, distance)) SAME(__shfl_xor_sync(all, d, distance, width))
    SAME(__ballot_sync(all, few)) SAME(__any_sync(all, rare)) SAME(__all_sync(all, !rare)) SAME(__uni_sync(all, rare))
    SAME(__match_any_sync(all, few)) SAME(__match_any_sync(all, few * 0.5)) SAME(__match_any_sync(all, (u64)few << 40))
    int are_equal;
    SAME(__match_all_sync(all, rare, &are_equal)) SAME(are_equal)
#define REDUCED(mask)                                                                                                       \
    SAME(__reduce_add_sync(mask, a)) SAME(__reduce_min_sync(mask, a)) SAME(__reduce_max_sync(mask, (unsigned)a))            \
    SAME(__reduce_and_sync(mask, ~(rare << lane))) SAME(__reduce_or_sync(mask, rare << lane)) SAME(__reduce_xor_sync(mask, (unsigned)a))
    REDUCED(all)

    // Two groups of lanes make one call, each with its own mask.
    const unsigned own = some >> lane & 1 ? some : ~some;
    SAME(__ballot_sync(own, few)) SAME(__any_sync(own, rare)) SAME(__all_sync(own, !rare)) SAME(__match_any_sync(own, few))
    SAME(__match_all_sync(own, rare, &are_equal)) SAME(__shfl_sync(own, a, __ffs(own) - 1)) REDUCED(own)
    // Each makes its own, or none.
    SAME(some >> lane & 1 ? __ballot_sync(some, few) : (unsigned)__shfl_sync(~some, a, 31 - __clz(~some)))
    SAME(threadIdx.x / 32 == 1 ? __ballot_sync(all, few) : 0)

    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    SAME(tile.thread_rank() + 100 * tile.meta_group_rank() + 10000 * tile.meta_group_size())
    SAME(tile.shfl(a, 3)) SAME(tile.shfl_down(make_float2(a, few), 2)) SAME(tile.ballot(few)) SAME(tile.any(rare)) SAME(tile.match_any(few))
    SAME(cg::reduce(tile, few, cg::plus<int>())) SAME(cg::reduce(tile, a, cg::greater<int>()))

    __shared__ int passed[1024];
    passed[threadIdx.x] = a;
    __syncwarp();
    SAME(passed[threadIdx.x ^ 9])
}

// Each gives the old value and the new one of a variable that the thread has in `values`.
#define ATOMIC(T, first, call) { T* const cell = (T*)table.values; *cell = first; const T old = call, now = *cell; \
                                 table.put(#T " " #call "\n", bits(old) * 31 + bits(now)); }
#define INTEGER_ATOMICS(T)                                                                                                  \
    ATOMIC(T, a, atomicAdd(cell, b)) ATOMIC(T, a, atomicExch(cell, b)) ATOMIC(T, a, atomicCAS(cell, b, 7))                   \
    ATOMIC(T, a, atomicMin(cell, b)) ATOMIC(T, a, atomicMax_block(cell, b)) ATOMIC(T, a, atomicAnd(cell, b))                 \
    ATOMIC(T, a, atomicOr_system(cell, b)) ATOMIC(T, a, atomicXor(cell, b))

KERNEL(atomics) {
    Table table(values, names);
    const u64 a = table.integer(), b = table.random() % 4 ? table.integer() : a;
    const float m = table.moderate(), n = table.moderate();
    INTEGER_ATOMICS(int) INTEGER_ATOMICS(unsigned) INTEGER_ATOMICS(u64)
    ATOMIC(int, a, atomicSub(cell, b)) ATOMIC(unsigned, a, atomicInc(cell, b)) ATOMIC(unsigned, a, atomicDec(cell, b))
    ATOMIC(long long, a, atomicMin(cell, b)) ATOMIC(long long, a, atomicXor(cell, b)) ATOMIC(unsigned short, a, atomicCAS(cell, b, 7))
    ATOMIC(float, m, atomicAdd(cell, n)) ATOMIC(float, m, atomicExch(cell, n)) ATOMIC(double, m, atomicAdd(cell, n))
    ATOMIC(half, m, atomicAdd(cell, half(n))) ATOMIC(half2, half2(m, n), atomicAdd(cell, half2(n, n)))
    ATOMIC(bf16, m, atomicAdd(cell, bf16(n))) ATOMIC(bf162, bf162(m, n), atomicAdd(cell, bf162(n, n)))

    // Neighbours share a word.
    __shared__ half sums[2];
    __shared__ bf16 counts[2];
    if (threadIdx.x < 2) sums[threadIdx.x] = 0, counts[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&sums[a % 2], half(b % 8)), atomicAdd(&counts[b % 2], bf16(1));
    __syncthreads();
    SAME(sums[threadIdx.x % 2]) SAME(counts[threadIdx.x % 2]) SAME(__ldg(values + Table::thread())) SAME(__ldcg(values + Table::thread()))
}
