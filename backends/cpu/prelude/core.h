// Qualifiers, built-in indices and the few library functions that kernels have.
// `__global__`, `__shared__` and `__launch_bounds__` are left for the source rewriter.
#pragma GCC system_header

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIPCC_RTC__ 1
#define __HIP_DEVICE_COMPILE__ 1

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

#define __HIPCPU_INLINE inline __attribute__((always_inline))

// Private state cannot alias a kernel's pointers, so the compiler keeps it in registers.
// Separately compiled units have to share it.
#ifdef __HIPCPU_RELOCATABLE
#define __HIPCPU_STATE __attribute__((weak)) __thread
#else
#define __HIPCPU_STATE static __thread
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

namespace __hipcpu {
typedef unsigned long long u64;

struct Index {
    unsigned x, y, z;
    __HIPCPU_INLINE operator dim3() const { return dim3(x, y, z); }
};

template <class T> struct Identity { typedef T type; };
template <class T> using Exactly = typename Identity<T>::type;
template <bool, class T> struct Enable {};
template <class T> struct Enable<true, T> { typedef T type; };
template <bool Condition, class T = int> using If = typename Enable<Condition, T>::type;

template <class T> constexpr bool is_integer = false;
#define __HIPCPU_INTEGER(T)                                 \
    template <> inline constexpr bool is_integer<signed T> = true; \
    template <> inline constexpr bool is_integer<unsigned T> = true;
__HIPCPU_INTEGER(char) __HIPCPU_INTEGER(short) __HIPCPU_INTEGER(int)
__HIPCPU_INTEGER(long) __HIPCPU_INTEGER(long long)
template <> inline constexpr bool is_integer<char> = true;
template <> inline constexpr bool is_integer<bool> = true;
template <class T> constexpr bool is_number = is_integer<T>;
template <> inline constexpr bool is_number<float> = true;
template <> inline constexpr bool is_number<double> = true;

template <class To, class From> __HIPCPU_INLINE To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

extern "C" int format_to(int, const char*, __builtin_va_list) __asm__("vdprintf");
extern "C" int print_to(int, const char*, ...) __asm__("dprintf");
extern "C" int read_clock(int, long*) __asm__("clock_gettime");
}  // namespace __hipcpu

__HIPCPU_STATE __hipcpu::Index threadIdx __asm__("__hipcpu_thread_index");
__HIPCPU_STATE __hipcpu::Index blockIdx __asm__("__hipcpu_block_index");
__HIPCPU_STATE __hipcpu::Index blockDim __asm__("__hipcpu_block_size");
__HIPCPU_STATE __hipcpu::Index gridDim __asm__("__hipcpu_grid_size");
__HIPCPU_STATE int warpSize __asm__("__hipcpu_wavefront_size");

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

extern "C" {
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}
inline void* operator new(size_t, void* place) noexcept { return place; }

// Unbuffered, so that the text is out when the launch ends and a fault leaves no lock held.
__attribute__((format(printf, 1, 2))) inline int __hipcpu_printf(const char* format, ...) {
    __builtin_va_list values;
    __builtin_va_start(values, format);
    int written = __hipcpu::format_to(1, format, values);
    __builtin_va_end(values);
    return written;
}
#define printf __hipcpu_printf

[[noreturn]] __HIPCPU_INLINE void abort() { __builtin_trap(); }
[[noreturn]] inline void __hipcpu_assertion_failed(const char* file, int line, const char* text) {
    __hipcpu::print_to(2, "%s:%d: device assertion `%s` failed\n", file, line, text);
    __builtin_trap();
}

// Nanoseconds of the monotonic clock.
inline long long clock64() {
    long time[2];
    __hipcpu::read_clock(1, time);
    return time[0] * 1000000000ll + time[1];
}
inline long long wall_clock64() { return clock64(); }
inline long long clock() { return clock64(); }

template <class T> __HIPCPU_INLINE T __ldg(const T* address) { return *address; }

#ifndef __clang__
#define __builtin_nontemporal_load(address) __ldg(address)
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))
#define __builtin_assume(condition) ((void)0)
#endif
