// What the fill and the comparison share. The host puts this before either.
//
// The results must equal the host's to the bit. Compilers are free to fuse a product into a sum, so
// wherever a rounded product is added, the code calls `fused` itself.
//
// Defines: PARTS, the components of an element; RANK, the modes of a layout, 0 for a plain array;
// BLOCK, the threads of a block; LANES, the components that a thread moves at once.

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

#define INLINE __device__ inline __attribute__((always_inline))

constexpr int ELEMENTS = LANES / PARTS;

template <class T> constexpr bool IS_INTEGER = true;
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

INLINE f32 fused(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
INLINE f64 fused(f64 a, f64 b, f64 c) { return fma(a, b, c); }

// Components in as few registers as hold them, aligned so that they move in one load or store.
template <class T> struct alignas(LANES * sizeof(T) < 4 ? 4 : LANES * sizeof(T)) Pack {
    typedef typename Either<sizeof(T) == 8, u64, u32>::Type Word;
    static constexpr u32 PER_WORD = sizeof(Word) / sizeof(T);
    static constexpr u32 WORDS = (LANES + PER_WORD - 1) / PER_WORD;
    Word words[WORDS];

    // Selects, because an array with a variable index would go to memory.
    INLINE T operator[](u32 lane) const {
        Word word = 0;
#pragma unroll
        for (u32 at = 0; at < WORDS; ++at) word |= words[at] & (lane / PER_WORD == at ? ~Word(0) : 0);
        return reinterpret<T>(word >> lane % PER_WORD * 8 * sizeof(T));
    }

    // The lane must still be zero.
    INLINE void put(u32 lane, T value) {
        words[lane / PER_WORD] |= reinterpret<Word>(value) << lane % PER_WORD * 8 * sizeof(T);
    }
};

struct Mode {
    u64 length;
    u64 strides[2];
};

struct Layout {
    u64 len;
    // Plain arrays are cut into packs at aligned addresses. The first pack lacks this many elements.
    u64 skipped;
    // Whether whole packs are aligned on every side.
    u64 aligned;
#if RANK > 0
    Mode modes[MAX_RANK];
#endif
};

// Where an element starts on side 0 or 1, in components.
INLINE u64 offset_of(const Layout& layout, int side, u64 index) {
#if RANK > 0
    u64 offset = 0;
#pragma unroll
    for (int mode = 0; mode < RANK - 1; ++mode) {
        const u64 rest = index / layout.modes[mode].length;
        offset += (index - rest * layout.modes[mode].length) * layout.modes[mode].strides[side];
        index = rest;
    }
    return (offset + index * layout.modes[RANK - 1].strides[side]) * PARTS;
#else
    (void)layout, (void)side;
    return index * PARTS;
#endif
}

// The index of a pack's first element. It wraps below zero where the first pack lacks elements.
INLINE u64 first_index(const Layout& layout, u64 pack) { return pack * ELEMENTS - layout.skipped; }

// Whether `count` packs from this one on are complete and aligned.
INLINE bool are_whole(const Layout& layout, u64 pack, u64 count) {
    return RANK == 0 && layout.aligned && pack * ELEMENTS >= layout.skipped &&
           first_index(layout, pack + count) <= layout.len;
}
