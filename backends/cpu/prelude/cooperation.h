// Barriers, fences and the functions that work across a wavefront.
#pragma GCC system_header

#define __HIPCPU_SITE unsigned site = __builtin_LINE()

namespace __hipcpu {
// The rewriter puts one around each branch or loop that holds a wavefront function.
// Lanes that part inside it meet again at its end, as they do on a GPU.
class Region {
    unsigned id, outer_path;

public:
    __HIPCPU_INLINE explicit Region(unsigned id) : id(id), outer_path(lane.path) {
        lane.path = (outer_path + id + 1) * 2654435761u;
        ++lane.depth;
    }
    __HIPCPU_INLINE ~Region() {
        lane.path = outer_path;
        --lane.depth;
        __hipcpu_wait(Join, id, 0, 0);
    }
};

template <class T> inline T read_lane(T value, unsigned source, unsigned site) {
    static_assert(sizeof(T) <= sizeof(u64), "a shuffle moves at most 8 bytes");
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = __hipcpu_wait(Shuffle, site, bits, source);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}
}  // namespace __hipcpu

inline int __syncthreads_count(int predicate, __HIPCPU_SITE) {
    return __hipcpu_wait(__hipcpu::Barrier, site, predicate != 0, 0);
}
inline void __syncthreads(__HIPCPU_SITE) { __syncthreads_count(0, site); }
inline int __syncthreads_or(int predicate, __HIPCPU_SITE) {
    return __syncthreads_count(predicate, site) != 0;
}
inline int __syncthreads_and(int predicate, __HIPCPU_SITE) {
    return __syncthreads_count(!predicate, site) == 0;
}

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

inline unsigned __lane_id() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) & (warpSize - 1);
}

inline unsigned long long __ballot(int predicate, __HIPCPU_SITE) {
    return __hipcpu_wait(__hipcpu::Ballot, site, predicate != 0, 0);
}
inline unsigned long long __ballot64(int predicate, __HIPCPU_SITE) { return __ballot(predicate, site); }
inline unsigned long long __activemask(__HIPCPU_SITE) { return __ballot(1, site); }
inline int __any(int predicate, __HIPCPU_SITE) { return __ballot(predicate, site) != 0; }
inline int __all(int predicate, __HIPCPU_SITE) { return __ballot(!predicate, site) == 0; }
inline void __syncwarp(unsigned long long = ~0ull, __HIPCPU_SITE) { __ballot(0, site); }

template <class T> unsigned long long __match_any(T value, __HIPCPU_SITE) {
    static_assert(sizeof(T) <= 8, "a match compares at most 8 bytes");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return __hipcpu_wait(__hipcpu::Match, site, bits, 0);
}
template <class T> unsigned long long __match_all(T value, int* all_equal, __HIPCPU_SITE) {
    const unsigned long long equal = __match_any(value, site);
    *all_equal = equal == __activemask(site);
    return *all_equal ? equal : 0;
}

template <class T> T __shfl(T value, int source, int width = warpSize, __HIPCPU_SITE) {
    return __hipcpu::read_lane(value, (__lane_id() & -width) + (source & (width - 1)), site);
}
template <class T> T __shfl_up(T value, unsigned delta, int width = warpSize, __HIPCPU_SITE) {
    const unsigned self = __lane_id();
    return __hipcpu::read_lane(value, (self & (width - 1)) < delta ? self : self - delta, site);
}
template <class T> T __shfl_down(T value, unsigned delta, int width = warpSize, __HIPCPU_SITE) {
    const unsigned self = __lane_id(), ahead = width - 1 - (self & (width - 1));
    return __hipcpu::read_lane(value, ahead < delta ? self : self + delta, site);
}
template <class T> T __shfl_xor(T value, int mask, int width = warpSize, __HIPCPU_SITE) {
    const unsigned self = __lane_id(), other = self ^ mask;
    return __hipcpu::read_lane(value, other < (self & -width) + width ? other : self, site);
}

// HIP requires the mask to name the active lanes, so it adds nothing to the plain forms.
inline unsigned long long __ballot_sync(unsigned long long mask, int predicate, __HIPCPU_SITE) {
    return __ballot(predicate, site) & mask;
}
inline int __any_sync(unsigned long long mask, int predicate, __HIPCPU_SITE) {
    return __ballot_sync(mask, predicate, site) != 0;
}
inline int __all_sync(unsigned long long mask, int predicate, __HIPCPU_SITE) {
    return __ballot_sync(mask, !predicate, site) == 0;
}
template <class T> unsigned long long __match_any_sync(unsigned long long mask, T value, __HIPCPU_SITE) {
    return __match_any(value, site) & mask;
}
template <class T>
unsigned long long __match_all_sync(unsigned long long, T value, int* all_equal, __HIPCPU_SITE) {
    return __match_all(value, all_equal, site);
}
#define __HIPCPU_MASKED(name)                                                                     \
    template <class T>                                                                            \
    T name##_sync(unsigned long long, T value, int lane, int width = warpSize, __HIPCPU_SITE) {   \
        return name(value, lane, width, site);                                                    \
    }
__HIPCPU_MASKED(__shfl) __HIPCPU_MASKED(__shfl_up) __HIPCPU_MASKED(__shfl_down) __HIPCPU_MASKED(__shfl_xor)
