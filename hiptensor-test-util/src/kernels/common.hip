// The number types that all kernels share. The host puts this first.
//
// The results must equal the host's to the bit. Compilers are free to fuse a product into a sum, so
// wherever a rounded product is added, the code calls `fused` itself.
//
// Defines: PARTS, the components of an element; BLOCK, the threads of a block.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

// Where TOP, the code of the largest value, is 0x7f, the code of -0 is the only NaN. Otherwise the
// codes above TOP are NaN, but for an infinity at 0x7c.
template <int FRACTION, int BIAS, u32 TOP> struct f8 { u8 bits; };
typedef f8<3, 7, 0x7e> f8e4m3fn;
typedef f8<2, 15, 0x7b> f8e5m2;
typedef f8<3, 8, 0x7f> f8e4m3fnuz;
typedef f8<2, 16, 0x7f> f8e5m2fnuz;

#define INLINE __device__ inline __attribute__((always_inline))

template <class T> constexpr bool IS_F8 = false;
template <int FRACTION, int BIAS, u32 TOP> constexpr bool IS_F8<f8<FRACTION, BIAS, TOP>> = true;
template <class T> constexpr bool IS_INTEGER = !IS_F8<T>;
template <> constexpr bool IS_INTEGER<f16> = false;
template <> constexpr bool IS_INTEGER<bf16> = false;
template <> constexpr bool IS_INTEGER<f32> = false;
template <> constexpr bool IS_INTEGER<f64> = false;
template <class T> constexpr bool IS_F64 = sizeof(T) == 8 && !IS_INTEGER<T>;

template <bool first, class A, class B> struct Either { typedef A Type; };
template <class A, class B> struct Either<false, A, B> { typedef B Type; };

// The same bytes as another type, cut short or padded with zeros.
template <class To, class From> INLINE To reinterpret(From from) {
    To to = {};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

// Makes the compiler forget where a word came from. It costs no instruction.
INLINE void conceal(u32& word) {
#if defined(__AMDGCN__) && !defined(__HIP_CPU_DEVICE__)
    asm("" : "+v"(word));
#elif defined(__CUDACC__)
    asm("" : "+r"(word));
#endif
}

INLINE f32 fused(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
INLINE f64 fused(f64 a, f64 b, f64 c) { return fma(a, b, c); }
INLINE f32 magnitude(f32 value) { return fabsf(value); }
INLINE f64 magnitude(f64 value) { return fabs(value); }
INLINE f32 larger(f32 a, f32 b) { return fmaxf(a, b); }
INLINE f64 larger(f64 a, f64 b) { return fmax(a, b); }
INLINE f64 infinity() { return reinterpret<f64>(0x7ffull << 52); }
INLINE f32 power_of_two(int exponent) { return reinterpret<f32>(u32(127 + exponent) << 23); }

INLINE f32 widen(f16 value) { return __half2float(__ushort_as_half(value.bits)); }
INLINE f32 widen(bf16 value) { return reinterpret<f32>(u32(value.bits) << 16); }
template <int FRACTION, int BIAS, u32 TOP> INLINE f32 widen(f8<FRACTION, BIAS, TOP> value) {
    const u32 code = value.bits & 0x7f, sign = u32(value.bits & 0x80) << 24;
    if (TOP == 0x7f ? value.bits == 0x80 : code > TOP) return reinterpret<f32>(sign | 0xffu << 23 | (code != 0x7c) << 22);
    return reinterpret<f32>(sign | code << (23 - FRACTION)) * power_of_two(127 - BIAS);
}
template <class T> INLINE T widen(T value) { return value; }

// These round to nearest even.
INLINE void narrow(f32 value, f16& out) {
#if defined(__AMDGCN__) && !defined(__HIP_CPU_DEVICE__)
    // The compiler would merge the conversion into the `fused` before it, which may skip a rounding.
    asm("" : "+v"(value));
#endif
    out.bits = reinterpret<u16>(__float2half_rn(value));
}
INLINE void narrow(f32 value, bf16& out) {
    const u32 bits = reinterpret<u32>(value);
    out.bits = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
INLINE void narrow(f32 value, f32& out) { out = value; }
INLINE void narrow(f64 value, f64& out) { out = value; }
// It saturates.
template <int FRACTION, int BIAS, u32 TOP> INLINE void narrow(f32 value, f8<FRACTION, BIAS, TOP>& out) {
    constexpr int DROPPED = 23 - FRACTION;
    const u32 bits = reinterpret<u32>(magnitude(value));
    // Adding this leaves a subnormal's code in the last bits.
    const f32 large = power_of_two(DROPPED + 1 - BIAS);
    u32 code = ((bits + (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED) - ((127 - BIAS) << FRACTION);
    if (magnitude(value) < power_of_two(1 - BIAS)) code = reinterpret<u8>(magnitude(value) + large);
    if (code > TOP) code = TOP;
    out.bits = TOP == 0x7f && code == 0 ? 0 : code | (reinterpret<u32>(value) >> 24 & 0x80);
}
