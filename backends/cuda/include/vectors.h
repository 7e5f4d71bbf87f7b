// HIP's vector types. CUDA's have no operators or constructors, and the widest are aligned less
// strictly. The host defines `float4` and the other names as macros for these.
#pragma once

namespace __hip {
template <class T, unsigned N> struct Lanes;
template <class T> struct Lanes<T, 1> { T x; };
template <class T> struct alignas(2 * sizeof(T)) Lanes<T, 2> { T x, y; };
template <class T> struct Lanes<T, 3> { T x, y, z; };
template <class T> struct alignas(4 * sizeof(T)) Lanes<T, 4> { T x, y, z, w; };
}  // namespace __hip

template <class T, unsigned N> struct HIP_vector_type : __hip::Lanes<T, N> {
    using value_type = T;

    HIP_vector_type() = default;
    HIP_vector_type(T each) {
        for (unsigned lane = 0; lane < N; ++lane) (*this)[lane] = each;
    }
    template <class X, class Y, class... More>
    constexpr HIP_vector_type(X x, Y y, More... more) : __hip::Lanes<T, N>{T(x), T(y), T(more)...} {}
    template <class From> explicit HIP_vector_type(const HIP_vector_type<From, N>& from) {
        for (unsigned lane = 0; lane < N; ++lane) (*this)[lane] = T(from[lane]);
    }
    // For threadIdx and blockIdx.
    constexpr HIP_vector_type(::uint3 index) : HIP_vector_type(index.x, index.y, index.z) {}

    T& operator[](size_t lane) { return (&this->x)[lane]; }
    const T& operator[](size_t lane) const { return (&this->x)[lane]; }

    // As friends these take a scalar on either side, and only those in use are compiled.
#define __hip_each_lane(op)                                                                        \
    HIP_vector_type& operator op##=(HIP_vector_type right) {                                       \
        for (unsigned lane = 0; lane < N; ++lane) (*this)[lane] op##= right[lane];                 \
        return *this;                                                                              \
    }                                                                                              \
    friend HIP_vector_type operator op(HIP_vector_type left, HIP_vector_type right) {              \
        return left op##= right;                                                                   \
    }
    __hip_each_lane(+) __hip_each_lane(-) __hip_each_lane(*) __hip_each_lane(/) __hip_each_lane(%)
    __hip_each_lane(&) __hip_each_lane(|) __hip_each_lane(^) __hip_each_lane(<<) __hip_each_lane(>>)

    HIP_vector_type operator-() const { return *this * T(-1); }
    HIP_vector_type operator~() const { return *this ^ T(-1); }
    HIP_vector_type& operator++() { return *this += T(1); }
    HIP_vector_type& operator--() { return *this -= T(1); }

    friend bool operator==(const HIP_vector_type& left, const HIP_vector_type& right) {
        bool equal = true;
        for (unsigned lane = 0; lane < N; ++lane) equal &= left[lane] == right[lane];
        return equal;
    }
    friend bool operator!=(const HIP_vector_type& left, const HIP_vector_type& right) {
        return !(left == right);
    }
};

template <class T, unsigned N> inline HIP_vector_type<T, N> __ldg(const HIP_vector_type<T, N>* address) {
    return *address;
}
