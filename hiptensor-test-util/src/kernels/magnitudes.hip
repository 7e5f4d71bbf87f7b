// Sums the finite magnitudes of the reference. `compare/mean.rs` is the host's, and allows for the
// roundings here.

constexpr bool SUMS_MAGNITUDES = MEASURE == EXCESS;

// Clears the signs a word at a time.
template <class T> INLINE Pack<T> without_signs(Pack<T> pack) {
    constexpr u64 MASK = sizeof(T) == 1 ? 0x7f7f7f7f : sizeof(T) == 2 ? 0x7fff7fff : ~0ull >> (65 - 8 * sizeof(T));
#pragma unroll
    for (auto& word : pack.words) word &= typename Pack<T>::Word(MASK);
    return pack;
}

// `MASKED` in `compare/mean.rs`.
constexpr Fast MASKED = -8192;

INLINE Fast counted(Fast value, Fast size) { return (is_finite(size) & (value > MASKED)) ? size : 0; }

// Consumer GPUs are slow at f64, so a pack is summed in Fast unless that overflows.
INLINE f64 sum_of_magnitudes(const Pack<Reference>& pack) {
    const Pack<Reference> sizes = without_signs(pack);
    Fast quick = Fast(roughly(sizes, 0));
#pragma unroll
    for (u32 lane = 1; lane < LANES; ++lane) quick += Fast(roughly(sizes, lane));
    if ((quick < -MASKED) & !hides_non_finite(pack)) return quick;
    // Masks and large values are common too. A rough byte does not show whether it is finite.
    if (sizeof(Reference) > 1) {
        quick = 0;
#pragma unroll
        for (u32 lane = 0; lane < LANES; ++lane) quick += counted(Fast(roughly(pack, lane)), Fast(roughly(sizes, lane)));
        if (is_finite(quick)) return quick;
    }
    f64 sum = 0;
#pragma unroll 1
    for (u32 lane = 0; lane < LANES; ++lane) {
        const Fast value = Fast(widen(pack[lane]));
        sum += counted(value, magnitude(value));
    }
    return sum;
}

// The whole wavefront takes part.
INLINE f64 wavefront_sum(f64 sum) {
    FOR_EACH_PARTNER(partner) sum += from_partner(sum, partner);
    return sum;
}
