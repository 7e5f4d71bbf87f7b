// What only the pairs of `__hip_bfloat16` have, or have in their own way.

namespace __hipcpu {
typedef NarrowPair<7> BrainPair;

template <> struct PairConversion<7, float2> {
    static float2 to(BrainPair pair) { return {(float)pair.x, (float)pair.y}; }
};
#if defined(__clang__) && __clang_major__ >= 17
typedef __bf16 NativeBrainPair __attribute__((ext_vector_type(2)));
template <> struct PairConversion<7, NativeBrainPair> : SameBits<7, NativeBrainPair> {};
#endif

// The mistakes of HIP 7.2's header are kept, so that a kernel's tests show them. These comparisons
// ignore the upper half of their left side.
#define __HIPCPU_BRAIN_ORDER(op) \
    inline bool operator op(BrainPair a, BrainPair b) { return a.x op b.x && a.x op b.y; }
__HIPCPU_BRAIN_ORDER(<) __HIPCPU_BRAIN_ORDER(<=) __HIPCPU_BRAIN_ORDER(>) __HIPCPU_BRAIN_ORDER(>=)
}  // namespace __hipcpu

typedef __hipcpu::NarrowPairRaw<7> __hip_bfloat162_raw;

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

__HIPCPU_NARROW_PICKS(bfloat16, __hipcpu::BrainPair)
inline __hipcpu::Narrow<7> __int2bfloat16_rn(int x) { return x; }

#define __HIPCPU_ON_BRAIN_PAIRS(name) name(__hipcpu::BrainPair a, __hipcpu::BrainPair b)
#define __HIPCPU_BRAIN_LANEWISE(name) \
    inline __hipcpu::BrainPair __HIPCPU_ON_BRAIN_PAIRS(name##2) { return {name(a.x, b.x), name(a.y, b.y)}; }
__HIPCPU_BRAIN_LANEWISE(__hmax) __HIPCPU_BRAIN_LANEWISE(__hmin) __HIPCPU_BRAIN_LANEWISE(__heq)
__HIPCPU_BRAIN_LANEWISE(__hne) __HIPCPU_BRAIN_LANEWISE(__hlt) __HIPCPU_BRAIN_LANEWISE(__hle)
__HIPCPU_BRAIN_LANEWISE(__hge)
// As in HIP 7.2, the upper half of these results is always 1.
inline __hipcpu::BrainPair __HIPCPU_ON_BRAIN_PAIRS(__hgt2) { return {__hgt(a.x, b.x), 1}; }
inline __hipcpu::BrainPair __hisnan2(__hipcpu::BrainPair a) { return {__hisnan(a.x), 1}; }

#define __HIPCPU_BRAIN_UNORDERED(test, join) \
    inline bool __HIPCPU_ON_BRAIN_PAIRS(__hb##test##2) { return __h##test(a.x, b.x) join __h##test(a.y, b.y); }
__HIPCPU_BRAIN_UNORDERED(equ, &&) __HIPCPU_BRAIN_UNORDERED(neu, ||) __HIPCPU_BRAIN_UNORDERED(ltu, &&)
__HIPCPU_BRAIN_UNORDERED(leu, &&) __HIPCPU_BRAIN_UNORDERED(gtu, &&) __HIPCPU_BRAIN_UNORDERED(geu, &&)
