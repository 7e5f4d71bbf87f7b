// What the lanes of a wavefront do together, whether it has 32 or 64.

// `warpSize` is not a constant in HIP 7, so the loop has the length for 64 lanes.
#define FOR_EACH_PARTNER(partner) \
    _Pragma("unroll") for (int partner = 32; partner > 0; partner /= 2) if (partner < int(warpSize))

INLINE void meet() {
#ifdef __CUDACC__
    __syncwarp(); // NVIDIA's lanes need not meet again after a branch, as AMD's do.
#endif
}

// A bit for each lane of the wavefront that says yes.
INLINE u64 vote(bool yes) { return meet(), __ballot(yes); }
template <class T> INLINE T from_lane(T value, int lane) { return meet(), __shfl(value, lane); }
template <class T> INLINE T from_partner(T value, int partner) { return meet(), __shfl_xor(value, partner); }

// The target of an atomic from many lanes. If AMD's compiler saw that they all have the same one, it
// would combine their operands in a loop over the lanes, which takes far more instructions.
template <class T> INLINE T* contended(T* target) {
    u32 zero = 0;
    conceal(zero);
    return target + zero;
}

INLINE u32 lowest_bit(u32 bits) { return __popc((bits & -bits) - 1); }
INLINE u32 highest_bit(u32 bits) { return 31 - __clz(bits); }
