// expect: [2, 2, 2, 2, 2, 2, 2, 2]
// threads: 64
typedef float Eight __attribute__((vector_size(32)));
extern "C" __global__ void k(int* out) {
    __shared__ Eight tile[64];
#ifdef __GFX9__
    typedef float Four __attribute__((vector_size(16)));
    const Four sums = __builtin_amdgcn_mfma_f32_16x16x4f32(1, 0.5f, Four{}, 0, 0, 0);
    tile[threadIdx.x] = Eight{sums[0]};
#else
    typedef _Float16 Halves __attribute__((vector_size(32)));
    tile[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Halves{1, 1}, Halves{1, 1}, Eight{});
#endif
    __syncthreads();
    if (threadIdx.x < 8) out[threadIdx.x] = *(float*)&tile[63 - threadIdx.x];
}
