// The arithmetic of references. `reference/terms.rs` is the host's.
//
// Defines: LEFT, RIGHT and ADDEND, the component types of the inputs; OPERATION, one of the names below.

enum Operation { CONTRACT, SUM, PRODUCT, MINIMUM, MAXIMUM, NORM };

template <class T> struct alignas(sizeof(T) * PARTS) Wide {
    T parts[PARTS];
};
typedef Wide<f64> Number;

constexpr int RE = 0, IM = PARTS - 1;

// An element as it lies in memory. Widening it at once would wait for its load.
template <class T> struct Stored {
    T parts[PARTS];

    INLINE Number widened() const {
        Number number;
#pragma unroll
        for (int part = 0; part < PARTS; ++part) number.parts[part] = widen(parts[part]);
        return number;
    }
};

template <class T> INLINE Stored<T> element_at(const T* tensor, u64 offset) {
    Stored<T> element;
#pragma unroll
    for (int part = 0; part < PARTS; ++part) element.parts[part] = tensor[offset * PARTS + part];
    return element;
}

INLINE f64 size_of(Number number) {
    return PARTS == 1 ? magnitude(number.parts[RE]) : magnitude(number.parts[RE]) + magnitude(number.parts[IM]);
}

// A size that overflows must not allow every error.
INLINE f32 capped(f32 size) { return fminf(size, 0x1.fffffep127f); }
INLINE f64 capped(f64 size) { return fmin(size, 0x1.fffffffffffffp1023); }

// a * b + c
INLINE Number multiply_add(Number a, Number b, Number c) {
    c.parts[RE] = fused(a.parts[RE], b.parts[RE], c.parts[RE]);
    if (PARTS == 2) {
        c.parts[RE] = fused(-a.parts[IM], b.parts[IM], c.parts[RE]);
        c.parts[IM] = fused(a.parts[IM], b.parts[RE], fused(a.parts[RE], b.parts[IM], c.parts[IM]));
    }
    return c;
}

// Both parts are -0, which changes nothing that it is added to.
INLINE Number nothing() {
    Number number;
    number.parts[RE] = number.parts[IM] = -0.0;
    return number;
}

// Some terms of an element.
struct Partial {
    Number value;
    // The sum of their sizes.
    f64 size;

    INLINE static Partial empty() {
        Partial partial = {nothing(), 0};
        if (OPERATION == PRODUCT) partial.value.parts[RE] = 1;
        if (OPERATION == MINIMUM) partial.value.parts[RE] = infinity();
        if (OPERATION == MAXIMUM) partial.value.parts[RE] = -infinity();
        return partial;
    }

    INLINE void merge(Partial other) {
        const f64 ours = value.parts[RE], theirs = other.value.parts[RE];
        if (OPERATION == PRODUCT) {
            value = multiply_add(value, other.value, nothing());
        } else if (OPERATION == MINIMUM || OPERATION == MAXIMUM) {
            if ((OPERATION == MINIMUM ? theirs < ours : theirs > ours) || theirs != theirs) value = other.value;
        } else {
#pragma unroll
            for (int part = 0; part < PARTS; ++part) value.parts[part] += other.value.parts[part];
            size += other.size;
        }
    }

    // Only a contraction has a second factor.
    INLINE void add_term(Number a, Number b) {
        if (OPERATION == NORM) {
            value.parts[RE] = fused(size_of(a), size_of(a), value.parts[RE]);
            size += size_of(a);
            return;
        }
        if (OPERATION != CONTRACT) return merge({a, size_of(a)});
        value = multiply_add(a, b, value);
        size = fused(size_of(a), size_of(b), size);
    }

    INLINE static Partial of(Stored<LEFT> a, Stored<RIGHT> b) {
        Partial partial = empty();
        partial.add_term(a.widened(), b.widened());
        return partial;
    }
};
