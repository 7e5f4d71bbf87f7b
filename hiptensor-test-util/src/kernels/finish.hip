// Applies alpha and beta to an element and bounds its rounding error, as `reference/rounding.rs` explains.

typedef Wide<Either<IS_INTEGER<LEFT>, i32, f64>::Type> Output;

struct Finish {
    f64 alpha[2];
    f64 beta[2];
    f64 per_size;
    f64 per_value;
    f64 per_addend;
    f64 floor;
    f64 drift;
    f64 terms;
    f64 coarseness;
};

// A real factor scales each part, so that an infinity in one does not make the other NaN.
INLINE Number scale_add(const f64 (&factor)[2], Number number, Number sum) {
    if (PARTS == 2 && factor[1] != 0) return multiply_add(element_at(factor, 0).widened(), number, sum);
#pragma unroll
    for (int part = 0; part < PARTS; ++part) sum.parts[part] = fused(factor[0], number.parts[part], sum.parts[part]);
    return sum;
}

// Whether a sum is that of equal terms, which the compute type cannot add exactly.
INLINE bool drifts(const Finish& how, Number sum, Number first) {
    const f64 minus_terms[2] = {-how.terms, 0}, size = size_of(sum);
    if (!(size_of(scale_add(minus_terms, first, sum)) < size * 0x1p-30)) return false;
    return fused(-size, how.coarseness, fused(size, how.coarseness, size_of(first))) != size_of(first);
}

// Sums of integers are exact in f64, and wrap as those of i32 do.
INLINE i32 whole_value(const Finish& how, Number sum, Number added) {
    const auto wrapped = [](f64 whole) { return u32(i64(whole)); };
    return i32(wrapped(how.alpha[0]) * wrapped(sum.parts[RE]) + wrapped(how.beta[0]) * wrapped(added.parts[RE]));
}

// The norm of an even line, and -1 for any other.
INLINE f64 even_norm(const Finish& how, Partial line) {
    const f64 squares = line.value.parts[RE];
    const bool is_in_range = line.size == 0 || (squares > 0x1p-900 && squares < 0x1p900);
    return is_in_range && line.size * line.size >= 17.0 / 32 * how.terms * squares ? sqrt(squares) : -1;
}

struct Tensors {
    const LEFT* left;
    const RIGHT* right;
    const ADDEND* addend;
    Partial* partials;
    Output* values;
    // Null for an exact operation.
    Output* bounds;

    // Stores an element from all its terms.
    INLINE void finish(const Finish& how, const Offsets& at, Partial all) const {
        const bool adds = how.beta[0] != 0 || (PARTS == 2 && how.beta[1] != 0);
        const Number added = adds ? element_at(addend, at.in[IN_ADDEND]).widened() : Number{};
        Output output = {};
        if (IS_INTEGER<LEFT> || OPERATION == NORM) {
            output.parts[RE] = OPERATION == NORM ? even_norm(how, all) : whole_value(how, all.value, added);
            values[at.in[IN_OUTPUT]] = output;
            return;
        }

        // The sign of a contraction's zero would show how its tiles were padded.
        Number value = scale_add(how.alpha, all.value, OPERATION == CONTRACT ? Number{} : nothing());
        if (adds) value = scale_add(how.beta, added, value);
#pragma unroll
        for (int part = 0; part < PARTS; ++part) {
            output.parts[part] = value.parts[part] != value.parts[part] ? reinterpret<f64>(0xfffull << 51) : value.parts[part];
        }
        values[at.in[IN_OUTPUT]] = output;
        if (!bounds) return;

        f64 per_value = how.per_value;
        if (how.drift != 0) {
            const Partial first = Partial::of(element_at(left, at.in[IN_LEFT]), element_at(right, at.in[IN_RIGHT]));
            if (drifts(how, all.value, first.value)) per_value += how.drift;
        }
        f64 bound = fused(per_value, size_of(all.value), how.floor);
        if (OPERATION == CONTRACT || OPERATION == SUM) bound = fused(how.per_size, capped(all.size), bound);
        if (adds) bound = fused(how.per_addend, size_of(added), bound);
        output.parts[RE] = output.parts[IM] = bound < 0x1p1020 ? bound : 0x1p1020;
        bounds[at.in[IN_OUTPUT]] = output;
    }
};
