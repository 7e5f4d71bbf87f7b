#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

#if defined(__clang__) && !defined(__HIP_CPU_GCC__)
#define PAIR_OF(T) T __attribute__((ext_vector_type(2)))
#else
#define PAIR_OF(T) T __attribute__((vector_size(4)))
#endif
typedef PAIR_OF(short) Shorts;
typedef PAIR_OF(unsigned short) UnsignedShorts;
typedef PAIR_OF(_Float16) Halves;
#define AS(T, word) __builtin_bit_cast(T, word)

struct Inputs {
    unsigned a, b, c;
    unsigned* cell;

    __device__ Inputs(unsigned* row) : a(row[0]), b(row[1]), c(row[2]), cell(row + 2) {}

    // The next thread's `a` within `count` threads, through shared memory.
    template <unsigned count> __device__ unsigned from_next() {
        __shared__ unsigned cells[128];
        cells[threadIdx.x] = a;
        __builtin_amdgcn_sched_barrier(0);
        __builtin_amdgcn_s_setprio(1);
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
        if constexpr (count == 128) __builtin_amdgcn_s_barrier();
        else __builtin_amdgcn_wave_barrier();
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
        return cells[threadIdx.x / count * count + (threadIdx.x + 1) % count];
    }
};

// An expression of the threads whose `a` is no multiple of 4. The others give -1.
#define IN_BRANCH(...) [&] { int result = -1; if (a % 4) result = __VA_ARGS__; return result; }()

// What an atomic function leaves in a cell that held `a`, if it returns `a`.
#define ATOMIC(name, T, value)                                                                                \
    (__hip_atomic_store((T*)cell, (T)a, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT),                          \
     __hip_atomic_##name((T*)cell, (T)value, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP) == (T)a          \
         ? __hip_atomic_load((const T*)cell, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM)                     \
         : (T)12345)
