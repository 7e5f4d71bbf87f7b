// The intrinsics that work on the bytes or the halves of a word.

namespace __cuda {
template <class Lane> __CUDA_DEVICE int __part(unsigned word, int index) { return (Lane)(word >> 8 * sizeof(Lane) * index); }

template <class Lane> __CUDA_DEVICE int __clamped(int value) {
    constexpr int count = 1 << 8 * sizeof(Lane), lowest = Lane(-1) < 0 ? -count / 2 : 0;
    return value < lowest ? lowest : value < lowest + count ? value : lowest + count - 1;
}

template <class Lane, class Operation> __CUDA_DEVICE unsigned __lanewise(unsigned a, unsigned b, Operation operation) {
    unsigned word = 0;
    for (unsigned i = 0; i < 4 / sizeof(Lane); ++i)
        word |= unsigned(__Bits<Lane>(operation(__part<Lane>(a, i), __part<Lane>(b, i)))) << 8 * sizeof(Lane) * i;
    return word;
}

// The lanes of `a` times as many bytes of `b`, from its byte `first`, plus `sum`.
template <class Lane, class Byte> __CUDA_DEVICE unsigned __dot(unsigned a, unsigned b, int first, unsigned sum) {
    for (unsigned i = 0; i < 4 / sizeof(Lane); ++i) sum += __part<Lane>(a, i) * __part<Byte>(b, first + i);
    return sum;
}
}  // namespace __cuda

#define __CUDA_LANEWISE(name, T, ...)                                                      \
    template <class Lane = T> __CUDA_DEVICE unsigned name(unsigned a, unsigned b) {        \
        return __cuda::__lanewise<Lane>(a, b, [](int x, int y) { return __VA_ARGS__; });   \
    }
#define __CUDA_SIMD(name, sign, ...) \
    __CUDA_LANEWISE(name##2, sign short, __VA_ARGS__) __CUDA_LANEWISE(name##4, sign char, __VA_ARGS__)
#define __CUDA_SIMD_BOTH(name, ...) __CUDA_SIMD(name##s, signed, __VA_ARGS__) __CUDA_SIMD(name##u, unsigned, __VA_ARGS__)

__CUDA_SIMD(__vadd, unsigned, x + y) __CUDA_SIMD(__vsub, unsigned, x - y)
__CUDA_SIMD(__vaddss, signed, __cuda::__clamped<Lane>(x + y)) __CUDA_SIMD(__vaddus, unsigned, __cuda::__clamped<Lane>(x + y))
__CUDA_SIMD(__vsubss, signed, __cuda::__clamped<Lane>(x - y)) __CUDA_SIMD(__vsubus, unsigned, __cuda::__clamped<Lane>(x - y))
__CUDA_SIMD(__vhaddu, unsigned, (x + y) >> 1)
__CUDA_SIMD_BOTH(__vavg, (x + y + (x + y >= 0)) >> 1)
__CUDA_SIMD_BOTH(__vabsdiff, x < y ? y - x : x - y)
__CUDA_SIMD_BOTH(__vmin, x < y ? x : y) __CUDA_SIMD_BOTH(__vmax, x < y ? y : x)
__CUDA_SIMD(__vseteq, unsigned, x == y) __CUDA_SIMD(__vcmpeq, unsigned, -(x == y))
__CUDA_SIMD(__vsetne, unsigned, x != y) __CUDA_SIMD(__vcmpne, unsigned, -(x != y))
#define __CUDA_SIMD_ORDER(name, op) __CUDA_SIMD_BOTH(__vset##name, x op y) __CUDA_SIMD_BOTH(__vcmp##name, -(x op y))
__CUDA_SIMD_ORDER(lt, <) __CUDA_SIMD_ORDER(le, <=) __CUDA_SIMD_ORDER(gt, >) __CUDA_SIMD_ORDER(ge, >=)

#define __CUDA_SIMD_DERIVED(n, Lane)                                                                              \
    __CUDA_DEVICE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                                      \
    __CUDA_DEVICE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                                  \
    __CUDA_DEVICE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                                 \
    __CUDA_DEVICE unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }                      \
    __CUDA_DEVICE unsigned __vsads##n(unsigned a, unsigned b) { return __cuda::__dot<Lane, char>(__vabsdiffs##n(a, b), 0x01010101, 0, 0); } \
    __CUDA_DEVICE unsigned __vsadu##n(unsigned a, unsigned b) { return __cuda::__dot<Lane, char>(__vabsdiffu##n(a, b), 0x01010101, 0, 0); }
__CUDA_SIMD_DERIVED(2, unsigned short) __CUDA_SIMD_DERIVED(4, unsigned char)

#ifndef __CUDA_DOT4
#define __CUDA_DOT4(a, b, c) __cuda::__dot<signed char, signed char>(a, b, 0, c)
#endif
__CUDA_DEVICE int __dp4a(int a, int b, int c) { return __CUDA_DOT4(a, b, c); }
__CUDA_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned c) { return __cuda::__dot<unsigned char, unsigned char>(a, b, 0, c); }
#define __CUDA_DP2A(name, first, T, sign) \
    __CUDA_DEVICE T name(T a, T b, T c) { return __cuda::__dot<sign short, sign char>(a, b, first, c); }
__CUDA_DP2A(__dp2a_lo, 0, int, signed) __CUDA_DP2A(__dp2a_lo, 0, unsigned, unsigned)
__CUDA_DP2A(__dp2a_hi, 2, int, signed) __CUDA_DP2A(__dp2a_hi, 2, unsigned, unsigned)
#define __CUDA_DOT_OF_VECTORS(name, T, A, B) \
    __CUDA_DEVICE T name(A a, B b, T c) { return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), c); }
__CUDA_DOT_OF_VECTORS(__dp4a, int, char4, char4) __CUDA_DOT_OF_VECTORS(__dp4a, unsigned, uchar4, uchar4)
__CUDA_DOT_OF_VECTORS(__dp2a_lo, int, short2, char4) __CUDA_DOT_OF_VECTORS(__dp2a_lo, unsigned, ushort2, uchar4)
__CUDA_DOT_OF_VECTORS(__dp2a_hi, int, short2, char4) __CUDA_DOT_OF_VECTORS(__dp2a_hi, unsigned, ushort2, uchar4)
