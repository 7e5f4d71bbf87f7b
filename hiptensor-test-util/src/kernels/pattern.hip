// The value that a fill gives each element. `fill/pattern.rs` computes the same on the host.
//
// Defines: COMPONENT; IS_MASK, whether that is a byte from 0 to 1; PATTERN, one of the names below.

enum Pattern { HIPTENSOR, POSITIVE, VALUE, UNIFORM, NORMAL, FAST_UNIFORM, FAST_NORMAL, MASK };

typedef COMPONENT Component;
typedef Either<IS_F64<Component> || IS_INTEGER<Component>, f64, f32>::Type Work;

// `values` holds one element, the ends of an integer range, or two of Work: the ends of a float
// range, or a mean and a deviation. For a mask it holds how many of the 2^32 draws are true.
struct Parameters {
    u64 seed;
    u64 values[2];
};

template <class T> INLINE T parameter(const Parameters& parameters, int position) {
    const int bit = position * 8 * sizeof(T);
    const u64 word = bit < 64 ? parameters.values[0] : parameters.values[1];
    return reinterpret<T>(word >> bit % 64);
}

// Integers truncate and saturate.
template <class T> INLINE void narrow(f64 value, T& out) {
    constexpr T ONES = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < T(0))));
    constexpr T HIGHEST = IS_MASK ? 1 : ONES, LOWEST = T(~ONES);
    out = value >= f64(HIGHEST) ? HIGHEST : value <= f64(LOWEST) ? LOWEST : T(value);
}

// The same for a value of at most a few units, where a cheaper way exists.
template <class T> INLINE void narrow_small(f32 value, T& out) {
    if constexpr (IS_INTEGER<T>) {
        out = T(-1) > T(0) && value < 0 ? T(0) : IS_MASK ? T(value >= 1) : T(i32(value));
    } else {
        narrow(Work(value), out);
    }
}
// Veltkamp's splitting rounds to 8 bits on the float units, which the hash leaves idle.
INLINE void narrow_small(f32 value, bf16& out) {
    const f32 scaled = fused(value, 65536.0f, value);
    out.bits = reinterpret<u32>(scaled - (scaled - value)) >> 16;
}

// hipTensor's value for a counter that is already reduced modulo 2^32 - 1.
template <class T> INLINE T hiptensor_value(u32 counter) {
    const u32 state = counter * 747796405u + 2891336453u;
    const u32 word = (state >> ((state >> 28) + 4) ^ state) * 277803737u;
    const f32 value = fused(f32(word >> 22 ^ word), 0x1p-31f, -1.0f);
    T out;
    narrow_small(PATTERN == POSITIVE ? value + 1.0001f : value, out);
    return out;
}

// SplitMix64 at any position of its sequence.
INLINE u64 random_bits(u64 key, u64 counter) {
    u64 bits = key + (counter + 1) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    return bits ^ bits >> 31;
}

constexpr bool WIDE = sizeof(Work) == 8;
constexpr int FRACTION_BITS = WIDE ? 52 : 23;
typedef Either<WIDE, u64, u32>::Type WorkBits;
constexpr WorkBits ONE_BITS = WorkBits(WIDE ? 1023 : 127) << FRACTION_BITS;

// Uniform in [0, 1).
INLINE Work unit(u64 bits) {
    return Work(WorkBits(bits >> (63 - FRACTION_BITS))) * (Work(0.5) / Work(1ull << FRACTION_BITS));
}

INLINE u64 high_product(u64 a, u64 b) {
    const u64 a_low = u32(a), a_high = a >> 32, b_low = u32(b), b_high = b >> 32;
    const u64 cross = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (cross >> 32) + ((a_low * b_high + u32(cross)) >> 32);
}

template <class T> INLINE T uniform_value(const Parameters& parameters, u64 bits) {
    T out;
    if constexpr (IS_INTEGER<T>) {
        const u64 low = parameters.values[0], count = parameters.values[1] - low + 1;
        out = T(low + (count == 0 ? bits : high_product(bits, count)));
    } else {
        const Work low = parameter<Work>(parameters, 0), high = parameter<Work>(parameters, 1);
        const Work share = unit(bits);
        const Work value = fused(share, high, fused(-share, low, low));
        narrow(value < low ? low : value > high ? high : value, out);
    }
    return out;
}

// Maths libraries differ in their last bits, so the normal fills have functions of their own.

INLINE Work logarithm(Work value) {
    const WorkBits bits = reinterpret<WorkBits>(value);
    const i32 exponent = i32((bits + ONE_BITS - reinterpret<WorkBits>(Work(0.75))) >> FRACTION_BITS) -
                         i32(ONE_BITS >> FRACTION_BITS);
    const Work mantissa = reinterpret<Work>(WorkBits(bits - (WorkBits(exponent) << FRACTION_BITS)));
    const Work ratio = (mantissa - 1) / (mantissa + 1);
    Work series = 0;
#pragma unroll
    for (int term = FRACTION_BITS / 5; term >= 0; --term) {
        series = fused(series, ratio * ratio, Work(2) / Work(2 * term + 1));
    }
    return fused(Work(exponent), Work(0.6931471805599453), series * ratio);
}

INLINE Work square_root(Work value) {
    Work root = reinterpret<Work>(WorkBits((reinterpret<WorkBits>(value) + ONE_BITS) >> 1));
#pragma unroll
    for (int step = 0; step < 4; ++step) root = (root + value / root) * Work(0.5);
    return root;
}

// Newton's method on the reciprocal, which needs no division.
INLINE Work fast_square_root(Work value) {
    constexpr WorkBits GUESS = 3 * (ONE_BITS >> 1) - (WorkBits(69) << (FRACTION_BITS - 10));
    Work inverse = reinterpret<Work>(WorkBits(GUESS - (reinterpret<WorkBits>(value) >> 1)));
#pragma unroll
    for (int step = 0; step < (WIDE ? 4 : 3); ++step) inverse *= fused(value * Work(-0.5) * inverse, inverse, Work(1.5));
    return value * inverse;
}

// For angles within a quarter turn of zero.
INLINE Work sine(Work angle) {
    Work series = 1;
#pragma unroll
    for (int term = FRACTION_BITS / 7 + 3; term > 0; --term) {
        series = fused(angle * angle * (Work(-1) / Work(2 * term * (2 * term + 1))), series, Work(1));
    }
    return angle * series;
}

constexpr Work HALF_TURN = 3.141592653589793;

template <class T> INLINE T from_standard(const Parameters& parameters, Work standard) {
    const Work value = fused(parameter<Work>(parameters, 1), standard, parameter<Work>(parameters, 0));
    T out;
    narrow(IS_INTEGER<T> ? Work(rint(f64(value))) : value, out);
    return out;
}

// The Box-Muller transform.
template <class T> INLINE T normal_value(const Parameters& parameters, u64 counter) {
    const Work share = Work(random_bits(parameters.seed, 2 * counter) | 1) * Work(0x1p-64);
    const Work radius = square_root(fused(Work(-2), logarithm(share), Work(0)));
    const Work phase = unit(random_bits(parameters.seed, 2 * counter + 1)) - Work(0.5);
    return from_standard<T>(parameters, radius * sine(phase * HALF_TURN));
}

// The same with both of its results: the sine for member 0 of a pair, and the cosine for member 1.
template <class T> INLINE T fast_normal_value(const Parameters& parameters, u64 pair, u32 member) {
    const u64 first = random_bits(parameters.seed, WIDE ? 2 * pair : pair);
    const u64 second = WIDE ? random_bits(parameters.seed, 2 * pair + 1) : first;
    const Work share = Work(WorkBits(first) | 1) * Work(WIDE ? 0x1p-64 : 0x1p-32);
    const Work radius = fast_square_root(fused(Work(-2), logarithm(share), Work(0)));
    const Work phase = unit(second) - Work(0.5), rest = Work(0.5) - magnitude(phase);
    const bool behind = second >> (WIDE ? 0 : 32) & 1;
    return from_standard<T>(parameters, radius * sine((member == 0 ? phase : behind ? -rest : rest) * HALF_TURN));
}

// How many neighbouring components share their random bits.
constexpr u32 GROUP = PATTERN == FAST_UNIFORM && sizeof(Component) <= (IS_INTEGER<Component> ? 1 : 2) ? 4
                      : PATTERN == FAST_UNIFORM || PATTERN == FAST_NORMAL || PATTERN == MASK          ? 2
                                                                                                      : 1;

template <class T> INLINE T drawn_value(const Parameters& parameters, u64 group, u32 member) {
    constexpr u32 BITS = GROUP == 4 ? 16 : 32;
    const u32 draw = u32(random_bits(parameters.seed, group) >> member * BITS) & ~0u >> (32 - BITS);
    if constexpr (!IS_INTEGER<T> && BITS == 16) {
        // No step comes close enough to the upper end to pass it by rounding.
        const f32 low = parameter<f32>(parameters, 0), step = fused(parameter<f32>(parameters, 1), 0x1p-16f, low * -0x1p-16f);
        T out;
        narrow(fused(reinterpret<f32>(0x4b000000u | draw) - 0x1p23f, step, low), out);
        return out;
    } else if constexpr (!IS_INTEGER<T>) {
        return uniform_value<T>(parameters, u64(draw) << 32);
    } else if constexpr (PATTERN == MASK) {
        return draw < parameters.values[0];
    } else {
        const u32 low = parameters.values[0], last = u32(parameters.values[1]) - low;
        return T(low + (BITS == 16 ? draw * (last + 1) >> 16 : u32((u64(draw) * last + draw) >> 32)));
    }
}

// The component whose position in the tensor is GROUP * group + member.
template <class T> INLINE T value_at(const Parameters& parameters, u64 group, u32 member) {
    if constexpr (PATTERN == VALUE) {
        return parameter<T>(parameters, group % PARTS);
    } else if constexpr (PATTERN == UNIFORM) {
        return uniform_value<T>(parameters, random_bits(parameters.seed, group));
    } else if constexpr (PATTERN == NORMAL) {
        return normal_value<T>(parameters, group);
    } else if constexpr (PATTERN == FAST_NORMAL) {
        return fast_normal_value<T>(parameters, group, member);
    } else if constexpr (PATTERN == FAST_UNIFORM || PATTERN == MASK) {
        return drawn_value<T>(parameters, group, member);
    } else {
        const u32 sum = u32(group / PARTS + parameters.seed);
        return hiptensor_value<T>(sum == ~0u ? 0 : sum);
    }
}
