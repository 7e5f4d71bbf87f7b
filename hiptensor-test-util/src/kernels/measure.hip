// The error of one pair of components, and a cheap bound on it. `compare/rule.rs` is the host's.
//
// Defines, besides those of common.hip: RESULT and REFERENCE, the component types; MEASURE, one of
// the names below.

enum Measure { RELATIVE, ABSOLUTE_RELATIVE, ULPS };

typedef RESULT Result;
typedef REFERENCE Reference;

constexpr bool WIDE = IS_F64<Result> || IS_F64<Reference>;
// The type of the bound. Consumer GPUs are slow at f64, so only f64 data uses it.
typedef Either<WIDE, f64, f32>::Type Fast;

// Products of factors between these magnitudes stay in the range of Fast. So the bound is off by a
// few roundings, which MARGIN exceeds.
constexpr f64 SMALL = WIDE ? 0x1p-500 : 0x1p-60;
constexpr f64 LARGE = 1 / SMALL;
constexpr f64 MARGIN = WIDE ? 0x1p-49 : 0x1p-20;

// An error is |a - b| / scale, and the scale is one of:
//   RELATIVE           |a| + |b| + 1
//   ABSOLUTE_RELATIVE  factor * |b| + base
//   ULPS               factor * max(the power of two under |b|, base)
template <class F> struct Weights {
    F factor;
    F base;
};

struct Rule {
    f64 limit;
    Weights<f64> weights;
    // The same weights, or NaN where they are outside the range that the bound is right for.
    Weights<f64> fast_weights;
    u64 accepts_non_finite;
};

INLINE f64 infinity() { return reinterpret<f64>(0x7ffull << 52); }
INLINE f32 magnitude(f32 value) { return fabsf(value); }
INLINE f64 magnitude(f64 value) { return fabs(value); }
INLINE f32 larger(f32 a, f32 b) { return fmaxf(a, b); }
INLINE f64 larger(f64 a, f64 b) { return fmax(a, b); }
INLINE f32 binade(f32 value) { return reinterpret<f32>(reinterpret<u32>(value) & 0xffu << 23); }
INLINE f64 binade(f64 value) { return reinterpret<f64>(reinterpret<u64>(value) & 0x7ffull << 52); }
template <class F> INLINE bool is_finite(F value) { return magnitude(value) < F(infinity()); }

INLINE f32 widen(f16 value) { return __half2float(__ushort_as_half(value.bits)); }
INLINE f32 widen(bf16 value) { return reinterpret<f32>(u32(value.bits) << 16); }
template <class T> INLINE T widen(T value) { return value; }

template <class F> struct Pair {
    F a;
    F b;
    F distance;
};

template <class F, class A, class B> INLINE Pair<F> pair_of(A a, B b) {
    Pair<F> pair = {F(widen(a)), F(widen(b)), 0};
    if constexpr (IS_INTEGER<A> && sizeof(A) >= 4) {
        // Subtracting after the conversion would lose the low bits.
        typedef typename Either<sizeof(A) == 8, u64, u32>::Type Unsigned;
        pair.distance = F(a > b ? Unsigned(a) - Unsigned(b) : Unsigned(b) - Unsigned(a));
    } else {
        pair.distance = magnitude(pair.a - pair.b);
    }
    return pair;
}

template <class F> INLINE F scale_of(Pair<F> pair, Weights<F> weights) {
    if (MEASURE == RELATIVE) return magnitude(pair.a) + magnitude(pair.b) + 1;
    if (MEASURE == ABSOLUTE_RELATIVE) return fused(weights.factor, magnitude(pair.b), weights.base);
    if (IS_INTEGER<Result>) return 1;
    return weights.factor * larger(binade(pair.b), weights.base);
}

// Shows without a division that an error is 0, or under a threshold. This is all that most pairs
// get. The threshold goes into the weights, as the scale itself may overflow.
struct Filter {
    Weights<Fast> weights;

    INLINE static Filter under(f64 error, const Rule& rule) {
        const Fast threshold = error < SMALL ? 0 : Fast(fmin(error, LARGE) * (1 - MARGIN));
        const Fast factor = Fast(rule.fast_weights.factor), base = Fast(rule.fast_weights.base);
        // With a threshold of 0, only a distance of 0 is under the smallest number.
        if (MEASURE == RELATIVE) return {{threshold, larger(threshold, reinterpret<Fast>(1))}};
        if (MEASURE == ABSOLUTE_RELATIVE) return {{threshold * factor, threshold * base}};
        return {{IS_INTEGER<Result> ? threshold : threshold * factor, base}};
    }

    INLINE bool clears(Pair<Fast> pair) const {
        const Fast factor = weights.factor;
        if (MEASURE == RELATIVE) {
            return pair.distance < fused(factor, magnitude(pair.a), fused(factor, magnitude(pair.b), weights.base));
        }
        const Fast bound = MEASURE == ULPS && IS_INTEGER<Result> ? factor : scale_of(pair, weights);
        return (pair.distance < bound) | (pair.distance == 0);
    }
};

struct Fraction {
    f64 distance;
    f64 scale;
};

// The exact error of finite components, before the division.
INLINE Fraction fraction_of(Result a, Reference b, Weights<f64> weights) {
    Pair<f64> pair = pair_of<f64>(a, b);
    f64 scale = scale_of(pair, weights);
    if (WIDE && !(is_finite(pair.distance) && is_finite(scale))) {
        // At these magnitudes halving is exact, or is lost in the other operand.
        pair = pair_of<f64>(pair.a * 0.5, pair.b * 0.5);
        weights.base *= 0.5;
        scale = scale_of(pair, weights);
    }
    return {pair.distance, scale};
}

INLINE f64 finite_error(Result a, Reference b, const Rule& rule) {
    const Fraction error = fraction_of(a, b, rule.weights);
    return error.distance == 0 ? 0 : error.distance / error.scale;
}

// Whether the rounded quotient exceeds `bound`. It does when the true one lies past the midpoint
// between `bound` and the next f64. Near there the remainder is exact, so no division is
// needed. This holds for all types but f64, which can make the remainder underflow.
INLINE bool exceeds(Fraction error, f64 bound) {
    return fused(-bound, error.scale, error.distance) > error.scale * (binade(bound) * 0x1p-53);
}
