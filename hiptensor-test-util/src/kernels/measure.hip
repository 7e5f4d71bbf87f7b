// The error of one pair of components, and a cheap bound on it. `compare/rule.rs` is the host's.
//
// Defines: RESULT and REFERENCE, the component types; PROMOTED, the type in which torch would subtract
// them; MEASURE, one of the names below.

enum Measure { RELATIVE, ABSOLUTE_RELATIVE, ULPS, TORCH, BOUNDED, EXCESS };

typedef RESULT Result;
typedef REFERENCE Reference;

constexpr bool WIDE = IS_F64<Result> || IS_F64<Reference>;
// The type of the bound. Consumer GPUs are slow at f64, so only f64 data uses it.
typedef Either<WIDE, f64, f32>::Type Fast;

// Products of factors between these magnitudes stay in the range of Fast. So the bound is off by a
// few roundings, which the rule's caution exceeds.
constexpr f64 SMALL = WIDE ? 0x1p-500 : 0x1p-60;
constexpr f64 LARGE = 1 / SMALL;

// An error is |a - b| / scale, and the scale is one of:
//   RELATIVE           |a| + |b| + 1
//   ABSOLUTE_RELATIVE  factor * |b| + base
//   ULPS               factor * max(the power of two under |b|, base)
//   TORCH              factor * |b| + base, with each step rounded to PROMOTED, and complex moduli
//   BOUNDED            the element's own bound, plus the scale of ULPS just under |b| + bound
// An error of EXCESS is |a - b| - factor * |b|, or 0 if that is less. Its base is its least limit.
template <class F> struct Weights {
    F factor;
    F base;
};

struct Rule {
    f64 limit;
    Weights<f64> weights;
    // The same weights, or NaN where they are outside the range that the bound is right for.
    Weights<f64> fast_weights;
    // The share of an error that the filter takes as its threshold.
    f64 caution;
    u64 accepts_non_finite;
};

INLINE f32 binade(f32 value) { return reinterpret<f32>(reinterpret<u32>(value) & 0xffu << 23); }
INLINE f64 binade(f64 value) { return reinterpret<f64>(reinterpret<u64>(value) & 0x7ffull << 52); }
INLINE f64 just_under(f64 error) { return error == 0 ? 0 : reinterpret<f64>(reinterpret<u64>(error) - 1); }
template <class F> INLINE bool is_finite(F value) { return magnitude(value) < F(infinity()); }

template <class F> struct Pair {
    F a;
    F b;
    F distance;
    F bound;
};

template <class F, class A, class B> INLINE Pair<F> pair_of(A a, B b, F bound) {
    Pair<F> pair = {F(widen(a)), F(widen(b)), 0, bound};
    if constexpr (IS_INTEGER<A> && sizeof(A) >= 4) {
        // Subtracting after the conversion would lose the low bits.
        typedef typename Either<sizeof(A) == 8, u64, u32>::Type Unsigned;
        pair.distance = F(a > b ? Unsigned(a) - Unsigned(b) : Unsigned(b) - Unsigned(a));
    } else {
        pair.distance = magnitude(pair.a - pair.b);
    }
    return pair;
}

template <class F> INLINE F excess_of(Pair<F> pair, F factor) { return fused(-factor, magnitude(pair.b), pair.distance); }

// Between such types an excess near 0 is exact in f32, so the filter can clear a 0, which is common.
constexpr bool HAS_EXACT_EXCESS = sizeof(Result) <= 2 && sizeof(Reference) <= 2;

template <class F> INLINE F scale_of(Pair<F> pair, Weights<F> weights) {
    if (MEASURE == RELATIVE) return magnitude(pair.a) + magnitude(pair.b) + 1;
    if (MEASURE == ABSOLUTE_RELATIVE || MEASURE == TORCH) return fused(weights.factor, magnitude(pair.b), weights.base);
    if (MEASURE == BOUNDED) {
        const F farthest = (magnitude(pair.b) + pair.bound) * F(1 - 0x1p-53);
        return fused(weights.factor, larger(binade(farthest), weights.base), pair.bound);
    }
    if (IS_INTEGER<Result>) return 1;
    return weights.factor * larger(binade(pair.b), weights.base);
}

// Shows without a division that an error is 0, or under a threshold. This is all that most pairs
// get. The threshold goes into the weights, as the scale itself may overflow.
struct Filter {
    Weights<Fast> weights;
    Fast threshold;

    INLINE static Filter under(f64 error, const Rule& rule) {
        const Fast factor = Fast(rule.fast_weights.factor), base = Fast(rule.fast_weights.base);
        if (MEASURE == EXCESS) {
            const Fast threshold = larger(Fast(error * rule.caution), reinterpret<Fast>(u32(HAS_EXACT_EXCESS)));
            return {{factor, threshold}, threshold};
        }
        const Fast threshold = error < SMALL ? 0 : Fast(fmin(error, LARGE) * rule.caution);
        // With a threshold of 0, only a distance of 0 is under the smallest number.
        if (MEASURE == RELATIVE) return {{threshold, larger(threshold, reinterpret<Fast>(1))}, threshold};
        if (MEASURE == ULPS) return {{IS_INTEGER<Result> ? threshold : threshold * factor, base}, threshold};
        if (MEASURE == BOUNDED) return {{factor, base}, threshold};
        return {{threshold * factor, threshold * base}, threshold};
    }

    INLINE bool clears(Pair<Fast> pair) const {
        const Fast factor = weights.factor;
        if (MEASURE == RELATIVE) {
            return pair.distance < fused(factor, magnitude(pair.a), fused(factor, magnitude(pair.b), weights.base));
        }
        if (MEASURE == EXCESS) return (excess_of(pair, factor) < threshold) | (!HAS_EXACT_EXCESS && pair.distance == 0);
        Fast bound = MEASURE == ULPS && IS_INTEGER<Result> ? factor : scale_of(pair, weights);
        if (MEASURE == BOUNDED) bound = threshold * fmin(f64(bound), LARGE);
        return (pair.distance < bound) | (pair.distance == 0);
    }
};

// The exact error of finite components, before the division.
struct Fraction {
    f64 distance;
    f64 scale;

    INLINE static Fraction of(Pair<f64> pair, Weights<f64> weights) {
        if (MEASURE != EXCESS) return {pair.distance, scale_of(pair, weights)};
        const f64 excess = excess_of(pair, weights.factor);
        return {excess <= 0 ? 0 : excess, 1};
    }

    // Only f64 data can make the remainder below underflow, or these overflow. A NaN is not extreme.
    INLINE bool is_extreme() const {
        return WIDE && ((scale > 0x1p200) | (scale < 0x1p-200) | (distance > 0x1p200) | ((distance < 0x1p-200) & (distance > 0)));
    }

    // It is negative if the rounded quotient exceeds `bound`, unless that is extreme. That is when the
    // true one lies past the midpoint between `bound` and the next f64. Near there the remainder is
    // exact, so no division is needed.
    INLINE f64 room_under(f64 bound) const { return fused(binade(bound) * 0x1p-53, scale, fused(bound, scale, -distance)); }
    INLINE bool exceeds(f64 bound) const { return room_under(bound) < 0; }
};

INLINE Fast promoted(Fast value) {
    PROMOTED rounded;
    narrow(value, rounded);
    return value == value ? widen(rounded) : value;
}

// torch's `abs` of a real or a complex number that is yet to be rounded.
INLINE Fast modulus(Fast re, Fast im) {
    re = promoted(magnitude(re)), im = promoted(magnitude(im));
    if (PARTS == 1) return re;
    const f64 longer = re > im ? re : im, shorter = re > im ? im : re;
    const f64 scale = longer > 0x1p400 ? 0x1p-600 : longer < 0x1p-400 ? 0x1p600 : 1;
    const f64 x = longer * scale, y = shorter * scale;
    f64 root = sqrt(fused(x, x, y * y));
    if (WIDE && root > 0 && is_finite(root)) {
        // One step of Newton's method on the exact residue gives the last bit.
        const f64 square = fused(root, root, 0.0), x_square = fused(x, x, 0.0);
        root -= (fused(-y, y, square - x_square) + fused(root, root, -square) - fused(x, x, -x_square)) / (2 * root);
    }
    return promoted(Fast(fused(root, 1 / scale, 0.0)));
}

// A lane of a pack for the filter. What is not finite may come out as anything, and the largest
// values as infinite. Two 8-bit floats at a time become f16, which the GPU widens in one step.
template <class T> INLINE auto roughly(const Pack<T>& pack, u32 lane) { return widen(pack[lane]); }
template <int FRACTION, int BIAS, u32 TOP> INLINE f32 roughly(const Pack<f8<FRACTION, BIAS, TOP>>& pack, u32 lane) {
    const u32 both = u32(pack.words[lane / 4]) << (lane % 2 == 0 ? 8 : 0) & 0xff00ff00u;
    const u32 halves = FRACTION == 2 ? both : (both & 0x80008000u) | (both >> 1 & 0x3f803f80u);
    return widen(f16{u16(halves >> (lane & 2) * 8)}) * power_of_two(15 - BIAS);
}

// A pack of each side.
struct Values {
    Pack<Result> a;
    Pack<Reference> b;
    Pack<Reference> bounds;

    INLINE f64 bound(u32 lane) const { return MEASURE == BOUNDED ? f64(widen(bounds[lane])) : 0; }

    // A bit for each lane that the filter does not clear.
    INLINE u32 candidates(const Filter& filter) const {
        u32 lanes = 0;
#pragma unroll
        for (u32 lane = 0; lane < LANES; ++lane) {
            if (!filter.clears(pair_of<Fast>(roughly(a, lane), roughly(b, lane), bound(lane)))) lanes |= 1u << lane;
        }
        return lanes;
    }

    // Whether that is none. It takes fewer instructions.
    INLINE bool are_cleared(const Filter& filter) const {
        bool cleared = true;
#pragma unroll
        for (u32 lane = 0; lane < LANES; ++lane) cleared &= filter.clears(pair_of<Fast>(roughly(a, lane), roughly(b, lane), bound(lane)));
        return cleared;
    }

    INLINE Fraction fraction(u32 lane, const Rule& rule) const {
        if (MEASURE == TORCH) {
            const u32 re = lane / PARTS * PARTS, im = re + PARTS - 1;
            const Fast factor = rule.weights.factor, b_re = widen(b[re]), b_im = widen(b[im]);
            const Fast distance = modulus(Fast(widen(a[re])) - b_re, Fast(widen(a[im])) - b_im);
            const Fast share = modulus(fused(factor, b_re, Fast(0)), fused(factor, b_im, Fast(0)));
            return {distance, promoted(share + Fast(rule.weights.base))};
        }
        return Fraction::of(pair_of<f64>(a[lane], b[lane], bound(lane)), rule.weights);
    }

    INLINE f64 error(u32 lane, const Rule& rule) const {
        Fraction error = fraction(lane, rule);
        if (MEASURE == EXCESS) return error.distance;
        if (WIDE && MEASURE != TORCH && !(is_finite(error.distance) && is_finite(error.scale))) {
            // At these magnitudes halving is exact, or is lost in the other operand.
            const Pair<f64> pair = pair_of<f64>(widen(a[lane]) * 0.5, widen(b[lane]) * 0.5, bound(lane) * 0.5);
            error = Fraction::of(pair, {rule.weights.factor, rule.weights.base * 0.5});
        }
        return error.distance == 0 ? 0 : error.distance / error.scale;
    }
};
