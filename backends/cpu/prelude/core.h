// Qualifiers, built-in indices and the few library functions that kernels have.
#pragma GCC system_header

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIPCC_RTC__ 1
#define __HIP_DEVICE_COMPILE__ 1

#ifndef __HIP_MEMORY_SCOPE_SYSTEM
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#endif

// These stay for the source rewriter. As macros they keep out a header's fallback for the host.
#define __host__ __host__
#define __device__ __device__
#define __constant__ __device__
#define __managed__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __launch_bounds__ __launch_bounds__
#define __noinline__ __noinline__

#define __align__(bytes) __attribute__((aligned(bytes)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

#define __HIPCPU_ALWAYS_INLINE inline __attribute__((always_inline))

// Traced code is not optimised, so that its branches are those of the source.
#ifdef __HIPCPU_TRACED
// Each inlined copy would have stack slots of its own.
#define __forceinline__ inline
// It would fall into whatever code comes next.
#define __builtin_unreachable __builtin_trap
#else
#define __forceinline__ __HIPCPU_ALWAYS_INLINE
#endif

#ifdef __HIPCPU_CHECK
// A call keeps the line of the kernel that made it.
#define __HIPCPU_INLINE inline
// g++ would expand these where the checks do not see it.
#define __builtin_memcpy ::memcpy
#define __builtin_memset ::memset
#else
#define __HIPCPU_INLINE __HIPCPU_ALWAYS_INLINE
#endif

#ifdef __clang__
#define __HIPCPU_UNWATCHED __attribute__((disable_sanitizer_instrumentation, no_sanitize("array-bounds")))
#else
#define __HIPCPU_UNWATCHED __attribute__((no_sanitize("thread", "bounds", "alignment")))
#endif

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

extern "C" {
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}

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

inline void* operator new(size_t, void* place) noexcept { return place; }
// A virtual destructor needs these, even where nothing is deleted.
inline void* operator new(size_t bytes) { return malloc(bytes); }
inline void* operator new[](size_t bytes) { return malloc(bytes); }
inline void operator delete(void* memory) noexcept { free(memory); }
inline void operator delete[](void* memory) noexcept { free(memory); }
inline void operator delete(void* memory, size_t) noexcept { free(memory); }
inline void operator delete[](void* memory, size_t) noexcept { free(memory); }

// AMD allows only empty destructors for shared and static variables, so none need ever run.
#define __HIPCPU_NEVER_AT_EXIT(name)                                                        \
    extern "C" __attribute__((weak)) int __hipcpu_##name() __asm__("__cxa_" #name);         \
    extern "C" int __hipcpu_##name() { return 0; }
__HIPCPU_NEVER_AT_EXIT(atexit) __HIPCPU_NEVER_AT_EXIT(thread_atexit)

// Unbuffered, so that the text is out when the launch ends and a fault leaves no lock held.
__attribute__((format(printf, 1, 2))) inline int __hipcpu_printf(const char* format, ...) {
    __builtin_va_list values;
    __builtin_va_start(values, format);
    int written = __hipcpu::format_to(1, format, values);
    __builtin_va_end(values);
    return written;
}
#define printf __hipcpu_printf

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
