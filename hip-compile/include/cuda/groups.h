// cooperative_groups.h: a block and its tiles within a warp. There is no cooperative launch, and so no grid group.
#ifndef __CUDA_GROUPS_H
#define __CUDA_GROUPS_H

namespace cooperative_groups {
struct thread_block {
    static __CUDA_DEVICE void sync() { __syncthreads(); }
    static __CUDA_DEVICE unsigned thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
    static __CUDA_DEVICE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __CUDA_DEVICE unsigned size() { return num_threads(); }
    static __CUDA_DEVICE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __CUDA_DEVICE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    static __CUDA_DEVICE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __CUDA_DEVICE dim3 group_dim() { return dim_threads(); }
};
__CUDA_DEVICE thread_block this_thread_block() { return {}; }

template <unsigned __count, class _Parent = void> class thread_block_tile;

template <unsigned __count> class thread_block_tile<__count, void> {
    static_assert(__count && __count <= 32 && !(__count & (__count - 1)), "the CUDA dialect's tiles are powers of two up to 32");
    unsigned __place, __tiles;

    static __CUDA_DEVICE unsigned __first() { return thread_block::thread_rank() % 32 & -__count; }
    static __CUDA_DEVICE unsigned __mask() { return ~0u >> (32 - __count) << __first(); }

public:
    __CUDA_DEVICE thread_block_tile(unsigned __rank_in_parent, unsigned __parents_size)
        : __place(__rank_in_parent / __count), __tiles((__parents_size + __count - 1) / __count) {}

    static __device__ constexpr unsigned num_threads() { return __count; }
    static __device__ constexpr unsigned size() { return __count; }
    static __CUDA_DEVICE unsigned thread_rank() { return thread_block::thread_rank() % __count; }
    __CUDA_DEVICE unsigned meta_group_rank() const { return __place; }
    __CUDA_DEVICE unsigned meta_group_size() const { return __tiles; }

    static __CUDA_DEVICE void sync() { __syncwarp(__mask()); }
    static __CUDA_DEVICE int any(int __a) { return __any_sync(__mask(), __a); }
    static __CUDA_DEVICE int all(int __a) { return __all_sync(__mask(), __a); }
    static __CUDA_DEVICE unsigned ballot(int __a) { return __ballot_sync(__mask(), __a) >> __first(); }
    template <class _T> static __CUDA_DEVICE unsigned match_any(_T __a) { return __match_any_sync(__mask(), __a) >> __first(); }
    template <class _T> static __CUDA_DEVICE unsigned match_all(_T __a, int& __are_equal) {
        return __match_all_sync(__mask(), __a, &__are_equal) >> __first();
    }
#define __CUDA_TILE_SHUFFLE(__name)                                                                    \
    template <class _T> static __CUDA_DEVICE _T __name(_T __a, unsigned __lane) {                      \
        unsigned __words[(sizeof(_T) + 3) / 4] = {};                                                   \
        __builtin_memcpy(__words, &__a, sizeof __a);                                                   \
        for (unsigned& __word : __words) __word = __##__name##_sync(__mask(), __word, __lane, __count); \
        __builtin_memcpy(&__a, __words, sizeof __a);                                                   \
        return __a;                                                                                    \
    }
    __CUDA_TILE_SHUFFLE(shfl) __CUDA_TILE_SHUFFLE(shfl_up) __CUDA_TILE_SHUFFLE(shfl_down) __CUDA_TILE_SHUFFLE(shfl_xor)
};

template <unsigned __count, class _Parent> class thread_block_tile : public thread_block_tile<__count> {
public:
    __CUDA_DEVICE thread_block_tile(const _Parent& __parent) : thread_block_tile<__count>(__parent.thread_rank(), __parent.size()) {}
};
template <unsigned __count, class _Parent> __CUDA_DEVICE thread_block_tile<__count, _Parent> tiled_partition(const _Parent& __parent) {
    return __parent;
}
template <class _Group> __CUDA_DEVICE void sync(const _Group& __group) { __group.sync(); }

#define __CUDA_OPERATION(__name, ...) \
    template <class _T> struct __name { __CUDA_DEVICE _T operator()(_T __a, _T __b) const { return __VA_ARGS__; } };
__CUDA_OPERATION(plus, __a + __b) __CUDA_OPERATION(less, __b < __a ? __b : __a) __CUDA_OPERATION(greater, __a < __b ? __b : __a)
__CUDA_OPERATION(bit_and, __a & __b) __CUDA_OPERATION(bit_or, __a | __b) __CUDA_OPERATION(bit_xor, __a ^ __b)

template <unsigned __count, class _Parent, class _T, class _Operation>
__CUDA_DEVICE _T reduce(const thread_block_tile<__count, _Parent>& __tile, _T __a, _Operation __operation) {
    for (unsigned __distance = __count / 2; __distance; __distance /= 2) __a = __operation(__a, __tile.shfl_xor(__a, __distance));
    return __a;
}
}  // namespace cooperative_groups

#endif
