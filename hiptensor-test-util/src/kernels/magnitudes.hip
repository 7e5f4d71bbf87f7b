// Sums the finite magnitudes of the reference. `compare/mean.rs` is the host's, and allows for the
// roundings here.

constexpr bool SUMS_MAGNITUDES = MEASURE == EXCESS;

// Consumer GPUs are slow at f64, so a pack is summed in Fast unless that overflows or meets a NaN.
INLINE f64 sum_of_magnitudes(const Pack<Reference>& pack) {
    Fast quick = magnitude(Fast(roughly(pack, 0)));
#pragma unroll
    for (u32 lane = 1; lane < LANES; ++lane) quick += magnitude(Fast(roughly(pack, lane)));
    if (is_finite(quick) & !hides_non_finite(pack)) return quick;
    f64 sum = 0;
#pragma unroll 1
    for (u32 lane = 0; lane < LANES; ++lane) {
        const Fast term = widen(pack[lane]);
        if (is_finite(term)) sum += magnitude(term);
    }
    return sum;
}

// The whole wavefront takes part.
INLINE f64 wavefront_sum(f64 sum) {
    FOR_EACH_PARTNER(partner) sum += from_partner(sum, partner);
    return sum;
}
