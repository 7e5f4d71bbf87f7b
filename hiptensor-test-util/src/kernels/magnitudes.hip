// Sums the finite magnitudes of the reference. `compare/mean.rs` is the host's, and allows for the
// roundings here.

constexpr bool SUMS_MAGNITUDES = MEASURE == EXCESS;

template <class F> INLINE F finite_magnitude(F value) { return is_finite(value) ? magnitude(value) : 0; }

// Consumer GPUs are slow at f64, so a pack is summed in Fast unless that overflows.
INLINE f64 sum_of_magnitudes(const Pack<Reference>& pack) {
    Fast quick = magnitude(Fast(roughly(pack, 0)));
#pragma unroll
    for (u32 lane = 1; lane < LANES; ++lane) quick += magnitude(Fast(roughly(pack, lane)));
    if (is_finite(quick) & !hides_non_finite(pack)) return quick;
    // Masks of infinities are common too. Bytes have too many lanes to unroll this.
    if (sizeof(Reference) > 1) {
        quick = 0;
#pragma unroll
        for (u32 lane = 0; lane < LANES; ++lane) quick += finite_magnitude(Fast(widen(pack[lane])));
        if (is_finite(quick)) return quick;
    }
    f64 sum = 0;
#pragma unroll 1
    for (u32 lane = 0; lane < LANES; ++lane) sum += finite_magnitude(Fast(widen(pack[lane])));
    return sum;
}

// The whole wavefront takes part.
INLINE f64 wavefront_sum(f64 sum) {
    FOR_EACH_PARTNER(partner) sum += from_partner(sum, partner);
    return sum;
}
