// Fills a tensor. `fill/pattern.rs` computes the same values on the host.
//
// Defines, besides those of common.hip: COMPONENT; PATTERN, one of the names below; UNROLL, the
// packs that a thread stores.

enum Pattern { HIPTENSOR, POSITIVE, VALUE, UNIFORM, NORMAL };

typedef COMPONENT Component;
typedef Either<IS_F64<Component> || IS_INTEGER<Component>, f64, f32>::Type Work;

// `values` holds one element, the ends of an integer range, or two of Work: the ends of a float
// range, or a mean and a deviation.
struct Parameters {
    u64 seed;
    u64 values[2];
};

template <class T> INLINE T parameter(const Parameters& parameters, int position) {
    const int bit = position * 8 * sizeof(T);
    const u64 word = bit < 64 ? parameters.values[0] : parameters.values[1];
    return reinterpret<T>(word >> bit % 64);
}

// Floats round to nearest even. Integers truncate and saturate.
INLINE void narrow(f32 value, f16& out) {
#ifdef __AMDGCN__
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
template <class T> INLINE void narrow(f64 value, T& out) {
    constexpr T HIGHEST = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < T(0))));
    constexpr T LOWEST = T(~HIGHEST);
    out = value >= f64(HIGHEST) ? HIGHEST : value <= f64(LOWEST) ? LOWEST : T(value);
}

// The same for a value of at most a few units, where a cheaper way exists.
template <class T> INLINE void narrow_small(f32 value, T& out) {
    if constexpr (IS_INTEGER<T>) {
        out = T(-1) > T(0) && value < 0 ? T(0) : T(i32(value));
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

// Maths libraries differ in their last bits, so the normal fill has three functions of its own.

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

// For angles within a quarter turn of zero.
INLINE Work sine(Work angle) {
    Work series = 1;
#pragma unroll
    for (int term = FRACTION_BITS / 7 + 3; term > 0; --term) {
        series = fused(angle * angle * (Work(-1) / Work(2 * term * (2 * term + 1))), series, Work(1));
    }
    return angle * series;
}

// The Box-Muller transform.
template <class T> INLINE T normal_value(const Parameters& parameters, u64 counter) {
    const Work share = Work(random_bits(parameters.seed, 2 * counter) | 1) * Work(0x1p-64);
    const Work radius = square_root(fused(Work(-2), logarithm(share), Work(0)));
    const Work turn = unit(random_bits(parameters.seed, 2 * counter + 1)) - Work(0.5);
    const Work standard = radius * sine(turn * Work(3.141592653589793));
    const Work value = fused(parameter<Work>(parameters, 1), standard, parameter<Work>(parameters, 0));
    T out;
    narrow(IS_INTEGER<T> ? Work(rint(f64(value))) : value, out);
    return out;
}

template <class T> INLINE T value_at(const Parameters& parameters, u64 index, int part) {
    const u64 counter = index * PARTS + part;
    if constexpr (PATTERN == VALUE) {
        return parameter<T>(parameters, part);
    } else if constexpr (PATTERN == UNIFORM) {
        return uniform_value<T>(parameters, random_bits(parameters.seed, counter));
    } else if constexpr (PATTERN == NORMAL) {
        return normal_value<T>(parameters, counter);
    } else {
        const u32 sum = u32(index + parameters.seed);
        return hiptensor_value<T>(sum == ~0u ? 0 : sum);
    }
}

// One block fills one tile. Where the grid cannot cover the tensor, the host launches again.
extern "C" __global__ void __launch_bounds__(BLOCK)
fill(Component* tensor, Parameters parameters, u64 first_tile, Layout layout) {
    constexpr bool HASHED = PATTERN == HIPTENSOR || PATTERN == POSITIVE;
    constexpr u32 TILE = BLOCK * UNROLL;
    const u64 tile = (first_tile + blockIdx.x) * TILE;
    const u64 start = first_index(layout, tile);
    const u32 counter = u32(start + parameters.seed);
    // Only the tile where hipTensor's counter wraps pays for the modulo.
    const bool wraps = HASHED && counter >= ~0u - TILE * ELEMENTS;

    if (are_whole(layout, tile, TILE) && !wraps) {
        Pack<Component>* packs = (Pack<Component>*)(tensor + start * PARTS);
#pragma unroll
        for (u32 step = 0; step < UNROLL; ++step) {
            const u32 pack = step * BLOCK + threadIdx.x;
            Pack<Component> values = {};
#pragma unroll
            for (u32 lane = 0; lane < LANES; ++lane) {
                const u32 element = pack * ELEMENTS + lane / PARTS;
                values.put(lane, HASHED ? hiptensor_value<Component>(counter + element)
                                        : value_at<Component>(parameters, start + element, lane % PARTS));
            }
            packs[pack] = values;
        }
        return;
    }
#pragma unroll 1
    for (u32 element = threadIdx.x; element < TILE * ELEMENTS; element += BLOCK) {
        const u64 index = start + element;
        if (index >= layout.len) continue;
#pragma unroll
        for (int part = 0; part < PARTS; ++part) {
            tensor[offset_of(layout, 0, index) + part] = value_at<Component>(parameters, index, part);
        }
    }
}
