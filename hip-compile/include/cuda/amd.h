// The operations for which AMD's GPUs have instructions. portable.h has them for the CPU device and the host.

namespace __cuda {
__CUDA_ANYWHERE float __half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
// Without the builtin, clang 22 fuses a product into the conversion by adding 0, which loses the sign of a zero.
__CUDA_ANYWHERE unsigned short __float_to_half(float value) { return __bits_of((_Float16)__builtin_canonicalizef(value)); }
#define __CUDA_HALF_FMA(a, b, c) __builtin_fmaf16((_Float16)a, (_Float16)b, (_Float16)c)

#if __has_builtin(__builtin_amdgcn_sdot4)
#define __CUDA_DOT4(a, b, c) __builtin_amdgcn_sdot4(a, b, c, false)
#elif __has_builtin(__builtin_amdgcn_sudot4)
#define __CUDA_DOT4(a, b, c) __builtin_amdgcn_sudot4(true, a, true, b, c, false)
#endif

// Keeps a product out of a fused multiply-add, whatever the options say.
template <class T> __CUDA_DEVICE T __unfused(T value) {
    if (!__builtin_constant_p(value)) asm("" : "+v"(value));
    return value;
}

__CUDA_DEVICE void __pause() { __builtin_amdgcn_s_sleep(1); }
__CUDA_DEVICE void __check_mask(unsigned) {}
__CUDA_DEVICE void __sync_wavefront() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
}  // namespace __cuda
