// The vector types. Unlike HIP's they are plain structs, so `{1}` sets one lane and a source may define operators.

// It is the type of `threadIdx` in CUDA.
struct uint3 {
    unsigned x, y, z;

    uint3() = default;
    __host__ __device__ constexpr uint3(unsigned x, unsigned y, unsigned z = 0) : x(x), y(y), z(z) {}
    template <class T, __cuda::__If<__is_same(T, dim3) || __is_same(const T, const decltype(threadIdx)) ||
                                    __is_same(const T, const decltype(blockIdx)) || __is_same(const T, const decltype(blockDim)) ||
                                    __is_same(const T, const decltype(gridDim))> = 0>
    __CUDA_ANYWHERE uint3(const T& index) : x(index.x), y(index.y), z(index.z) {}
    __CUDA_ANYWHERE operator dim3() const { return dim3(x, y, z); }
};

#define __CUDA_VECTORS(name, T) struct name##3 { T x, y, z; }; __CUDA_OTHER_VECTORS(name, T)
#define __CUDA_OTHER_VECTORS(name, T)                                                         \
    struct name##1 { T x; };                                                                  \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                        \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };             \
    __CUDA_ANYWHERE name##1 make_##name##1(T x) { return {x}; }                               \
    __CUDA_ANYWHERE name##2 make_##name##2(T x, T y) { return {x, y}; }                       \
    __CUDA_ANYWHERE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }               \
    __CUDA_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__CUDA_VECTORS(char, signed char) __CUDA_VECTORS(uchar, unsigned char)
__CUDA_VECTORS(short, short) __CUDA_VECTORS(ushort, unsigned short)
__CUDA_VECTORS(int, int) __CUDA_OTHER_VECTORS(uint, unsigned)
__CUDA_VECTORS(long, long) __CUDA_VECTORS(ulong, unsigned long)
__CUDA_VECTORS(longlong, long long) __CUDA_VECTORS(ulonglong, unsigned long long)
__CUDA_VECTORS(float, float) __CUDA_VECTORS(double, double)
