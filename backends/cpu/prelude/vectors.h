// The vector types, with HIP's layout and lane-by-lane operators.
#pragma GCC system_header

template <class T, unsigned N> struct HIP_vector_type;

#define __HIPCPU_VECTOR_MEMBERS(N)                                               \
    typedef T value_type;                                                        \
    HIP_vector_type() = default;                                                 \
    template <class U> explicit HIP_vector_type(const HIP_vector_type<U, N>& other) { \
        for (unsigned i = 0; i < N; ++i) (*this)[i] = (T)other[i];               \
    }                                                                            \
    static HIP_vector_type __filled(T value) {                                   \
        HIP_vector_type all;                                                     \
        for (unsigned i = 0; i < N; ++i) all[i] = value;                         \
        return all;                                                              \
    }                                                                            \
    T& operator[](size_t i) { return ((T*)this)[i]; }                            \
    const T& operator[](size_t i) const { return ((const T*)this)[i]; }

// As in HIP 7.2, one number sets `x` alone.
template <class T> struct HIP_vector_type<T, 1> {
    T x;
    __HIPCPU_VECTOR_MEMBERS(1)
    constexpr HIP_vector_type(T x) : x(x) {}
};
template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
    T x, y;
    __HIPCPU_VECTOR_MEMBERS(2)
    constexpr explicit HIP_vector_type(T x) : x(x), y() {}
    template <class X, class Y> constexpr HIP_vector_type(X x, Y y) : x(x), y(y) {}
};
template <class T> struct HIP_vector_type<T, 3> {
    T x, y, z;
    __HIPCPU_VECTOR_MEMBERS(3)
    constexpr explicit HIP_vector_type(T x) : x(x), y(), z() {}
    template <class X, class Y, class Z> constexpr HIP_vector_type(X x, Y y, Z z) : x(x), y(y), z(z) {}
};
template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
    T x, y, z, w;
    __HIPCPU_VECTOR_MEMBERS(4)
    constexpr explicit HIP_vector_type(T x) : x(x), y(), z(), w() {}
    template <class X, class Y, class Z, class W>
    constexpr HIP_vector_type(X x, Y y, Z z, W w) : x(x), y(y), z(z), w(w) {}
};

#define __HIPCPU_FOR_VECTORS template <class T, unsigned N> inline
#define __HIPCPU_VECTOR HIP_vector_type<T, N>
#define __HIPCPU_LANEWISE(op)                                                                      \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR& operator op##=(__HIPCPU_VECTOR& a, const __HIPCPU_VECTOR& b) { \
        for (unsigned i = 0; i < N; ++i) a[i] op## = b[i];                                         \
        return a;                                                                                  \
    }                                                                                              \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR& operator op##=(__HIPCPU_VECTOR& a, __hipcpu::Exactly<T> b) { \
        return a op## = __HIPCPU_VECTOR::__filled(b);                                              \
    }                                                                                              \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator op(__HIPCPU_VECTOR a, const __HIPCPU_VECTOR& b) { \
        return a op## = b;                                                                         \
    }                                                                                              \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator op(__HIPCPU_VECTOR a, __hipcpu::Exactly<T> b) {  \
        return a op## = b;                                                                         \
    }                                                                                              \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator op(__hipcpu::Exactly<T> a, const __HIPCPU_VECTOR& b) { \
        return __HIPCPU_VECTOR::__filled(a) op b;                                                  \
    }
__HIPCPU_LANEWISE(+) __HIPCPU_LANEWISE(-) __HIPCPU_LANEWISE(*) __HIPCPU_LANEWISE(/)
__HIPCPU_LANEWISE(%) __HIPCPU_LANEWISE(&) __HIPCPU_LANEWISE(|) __HIPCPU_LANEWISE(^)
__HIPCPU_LANEWISE(<<) __HIPCPU_LANEWISE(>>)

__HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator-(__HIPCPU_VECTOR a) {
    for (unsigned i = 0; i < N; ++i) a[i] = -a[i];
    return a;
}
#define __HIPCPU_VECTOR_STEP(op, sign)                                                             \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR& operator op(__HIPCPU_VECTOR& a) { return a sign## = 1; } \
    __HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator op(__HIPCPU_VECTOR& a, int) {                    \
        const auto old = a;                                                                        \
        return op a, old;                                                                          \
    }
__HIPCPU_VECTOR_STEP(++, +) __HIPCPU_VECTOR_STEP(--, -)
__HIPCPU_FOR_VECTORS __HIPCPU_VECTOR operator~(const __HIPCPU_VECTOR& a) { return a ^ T(-1); }
__HIPCPU_FOR_VECTORS bool operator==(const __HIPCPU_VECTOR& a, const __HIPCPU_VECTOR& b) {
    for (unsigned i = 0; i < N; ++i)
        if (a[i] != b[i]) return false;
    return true;
}
__HIPCPU_FOR_VECTORS bool operator==(const __HIPCPU_VECTOR& a, __hipcpu::Exactly<T> b) {
    return a == __HIPCPU_VECTOR::__filled(b);
}
__HIPCPU_FOR_VECTORS bool operator==(__hipcpu::Exactly<T> a, const __HIPCPU_VECTOR& b) { return b == a; }
__HIPCPU_FOR_VECTORS bool operator!=(const __HIPCPU_VECTOR& a, const __HIPCPU_VECTOR& b) { return !(a == b); }
__HIPCPU_FOR_VECTORS bool operator!=(const __HIPCPU_VECTOR& a, __hipcpu::Exactly<T> b) { return !(a == b); }
__HIPCPU_FOR_VECTORS bool operator!=(__hipcpu::Exactly<T> a, const __HIPCPU_VECTOR& b) { return !(b == a); }

// The makers are templates so that only the types a kernel uses get instantiated.
#define __HIPCPU_VECTORS(name, T)                                                                  \
    typedef HIP_vector_type<T, 1> name##1;                                                         \
    typedef HIP_vector_type<T, 2> name##2;                                                         \
    typedef HIP_vector_type<T, 3> name##3;                                                         \
    typedef HIP_vector_type<T, 4> name##4;                                                         \
    template <class V = name##1> constexpr V make_##name##1(T x) { return V(x); }                  \
    template <class V = name##2> constexpr V make_##name##2(T x, T y) { return V(x, y); }          \
    template <class V = name##3> constexpr V make_##name##3(T x, T y, T z) { return V(x, y, z); }  \
    template <class V = name##4> constexpr V make_##name##4(T x, T y, T z, T w) { return V(x, y, z, w); }
__HIPCPU_VECTORS(char, char) __HIPCPU_VECTORS(uchar, unsigned char)
__HIPCPU_VECTORS(short, short) __HIPCPU_VECTORS(ushort, unsigned short)
__HIPCPU_VECTORS(int, int) __HIPCPU_VECTORS(uint, unsigned)
__HIPCPU_VECTORS(long, long) __HIPCPU_VECTORS(ulong, unsigned long)
__HIPCPU_VECTORS(longlong, long long) __HIPCPU_VECTORS(ulonglong, unsigned long long)
__HIPCPU_VECTORS(float, float) __HIPCPU_VECTORS(double, double)
