// What amd.h has, for the CPU device and for the host's side of a source.

namespace __cuda {
__CUDA_ANYWHERE float __half_to_float(unsigned short bits) {
    const unsigned sign = (unsigned)bits >> 15 << 31, magnitude = (bits & 0x7fff) << 13;
    if (magnitude >= 0x7c00 << 13) return __builtin_bit_cast(float, sign | 0x7f800000 | magnitude);
    return __builtin_bit_cast(float, sign | magnitude) * 0x1p112f;
}
__CUDA_ANYWHERE unsigned short __float_to_half(float value) { return __narrow<5, 10>(value, __rn); }

// The CPU device fuses nothing.
template <class T> __CUDA_DEVICE T __unfused(T value) { return value; }

#ifdef __HIP_CPU_DEVICE__
__CUDA_DEVICE void __pause() { __hipcpu::pause(); }
__CUDA_DEVICE void __sync_wavefront() { __hip_own___syncwarp(); }
// NVIDIA's lanes wait for each other from different calls. A wavefront runs one branch after the other.
__CUDA_DEVICE void __check_mask(unsigned mask) {
    const unsigned lane = __lane_id();
    if (!(mask >> lane % 32 & 1)) __hipcpu_abort("the mask of a _sync function leaves out a lane that calls it");
    if (__hipcpu_meet(__hipcpu::Elsewhere, 0, 0) >> (lane & 32) & mask)
        __hipcpu_abort("the mask of a _sync function names a lane that makes another call. On AMD's GPUs they must "
                       "make the same one, so move the call out of the branch");
}
#else
__device__ void __pause(), __sync_wavefront(), __check_mask(unsigned);
#endif
}  // namespace __cuda
