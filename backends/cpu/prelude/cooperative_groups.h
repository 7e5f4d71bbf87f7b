// hip/hip_cooperative_groups.h. There is no cooperative launch, so a grid cannot wait for itself.

namespace __hipcpu {
inline unsigned rank_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

// The lanes of the caller's tile of that size.
inline u64 lanes_of_tile(unsigned size) {
    if (size == 0 || size > (unsigned)warpSize || size & (size - 1))
        __hipcpu_abort("a tile must be a power of two within a wavefront");
    return ~0ull >> (64 - size) << (__lane_id() & -size);
}
inline unsigned rank_among(u64 members) { return __popcll(members & ((1ull << __lane_id()) - 1)); }
inline u64 from_rank(u64 members, unsigned rank) {
    for (; rank && members; --rank) members &= members - 1;
    return members;
}
// One bit for each member, in the order of their ranks.
inline u64 by_rank(u64 members, u64 lanes) {
    u64 ranks = 0;
    for (u64 bit = 1; members; members &= members - 1, bit <<= 1) ranks |= lanes & members & -members ? bit : 0;
    return ranks;
}
}  // namespace __hipcpu

namespace cooperative_groups {
class thread_group {
public:
    enum __Kind { __Grid, __Block, __Lanes } __kind;
    unsigned __size, __rank;
    // The members, if they are lanes of one wavefront.
    unsigned long long __lanes;

    unsigned size() const { return __size; }
    unsigned num_threads() const { return __size; }
    unsigned thread_rank() const { return __rank; }
    bool is_valid() const { return __kind != __Grid; }
    void sync(__HIPCPU_LINE) const {
        if (__kind == __Grid) __hipcpu_abort("a grid can wait only in a cooperative launch");
        if (__kind == __Block) return __syncthreads(line);
        __threadfence();
        __syncwarp();
    }
};

inline thread_group this_thread() { return {thread_group::__Lanes, 1, 0, 1ull << __lane_id()}; }

class grid_group : public thread_group {
public:
    dim3 group_dim() const { return gridDim; }
    template <bool has_cooperative_launch = false> void sync() const {
        static_assert(has_cooperative_launch, "the CPU device has no cooperative launch, so a grid cannot sync");
    }
};

inline grid_group this_grid() {
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const unsigned each = __hipcpu::threads_in_block(), blocks = gridDim.x * gridDim.y * gridDim.z;
    return {{thread_group::__Grid, blocks * each, block * each + __hipcpu::rank_in_block(), 0}};
}

class thread_block : public thread_group {
public:
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static unsigned thread_rank() { return __hipcpu::rank_in_block(); }
    static unsigned num_threads() { return __hipcpu::threads_in_block(); }
    static unsigned size() { return num_threads(); }
    static void sync(__HIPCPU_LINE) { __syncthreads(line); }
};

inline thread_block this_thread_block() {
    return {{thread_group::__Block, thread_block::size(), thread_block::thread_rank(), 0}};
}

// What tiles and coalesced groups share.
class __lane_group : public thread_group {
public:
    unsigned __meta_rank, __meta_size;

    unsigned meta_group_rank() const { return __meta_rank; }
    unsigned meta_group_size() const { return __meta_size; }
    void sync() const {
        __threadfence();
        __syncwarp();
    }
    unsigned long long ballot(int vote) const { return __hipcpu::by_rank(__lanes, __ballot(vote)); }
    int any(int vote) const { return (__ballot(vote) & __lanes) != 0; }
    int all(int vote) const { return (__ballot(!vote) & __lanes) == 0; }
    template <class T> unsigned long long match_any(T value) const {
        return __hipcpu::by_rank(__lanes, __match_any(value));
    }
    template <class T> unsigned long long match_all(T value, int& all_equal) const {
        const unsigned long long active = __activemask() & __lanes;
        all_equal = (__match_any(value) & __lanes) == active;
        return all_equal ? __hipcpu::by_rank(__lanes, active) : 0;
    }
};

class coalesced_group : public __lane_group {
    // A rank that no member has gives the caller's own value.
    template <class T> T __from_rank(T value, unsigned long long rank) const {
        return __shfl(value, rank < __size ? __builtin_ctzll(__hipcpu::from_rank(__lanes, rank)) : __lane_id());
    }

public:
    explicit coalesced_group(unsigned long long members, unsigned meta_rank = 0, unsigned meta_size = 1)
        : __lane_group{{__Lanes, __popcll(members), __hipcpu::rank_among(members), members}, meta_rank, meta_size} {}

    template <class T> T shfl(T value, int rank) const { return __from_rank(value, rank % __size); }
    template <class T> T shfl_down(T value, unsigned delta) const { return __from_rank(value, 0ull + __rank + delta); }
    template <class T> T shfl_up(T value, unsigned delta) const { return __from_rank(value, 0ull + __rank - delta); }
};

inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public __lane_group {
    static_assert(Size && Size <= 64 && !(Size & (Size - 1)), "a tile is a power of two within a wavefront");

public:
    thread_block_tile(unsigned rank_in_parent, unsigned parent_size)
        : __lane_group{{__Lanes, Size, thread_rank(), __hipcpu::lanes_of_tile(Size)},
                       rank_in_parent / Size, (parent_size + Size - 1) / Size} {}

    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    static unsigned thread_rank() { return __hipcpu::rank_in_block() % Size; }
    template <class T> T shfl(T value, int rank) const { return __shfl(value, rank, Size); }
    template <class T> T shfl_down(T value, unsigned delta) const { return __shfl_down(value, delta, Size); }
    template <class T> T shfl_up(T value, unsigned delta) const { return __shfl_up(value, delta, Size); }
    template <class T> T shfl_xor(T value, unsigned mask) const { return __shfl_xor(value, mask, Size); }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
public:
    using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size, class Parent> thread_block_tile<Size, Parent> tiled_partition(const Parent&) {
    if constexpr (!__is_same(Parent, thread_block)) static_assert(Size <= Parent::size(), "a tile must fit its parent");
    return {Parent::thread_rank(), Parent::size()};
}

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    if (size == 0 || size & (size - 1)) return coalesced_group(0);
    const unsigned number = parent.__rank / size;
    const unsigned long long onward = __hipcpu::from_rank(parent.__lanes, number * size);
    return coalesced_group(onward ^ __hipcpu::from_rank(onward, size), number, (parent.__size + size - 1) / size);
}

// A block's last tile may be short.
inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
    if (parent.__kind == thread_group::__Lanes) return tiled_partition(coalesced_group(parent.__lanes), size);
    const unsigned long long lanes = __hipcpu::lanes_of_tile(size);
    const unsigned rank = thread_block::thread_rank(), count = min(size, thread_block::size() - (rank & -size));
    return {thread_group::__Lanes, count, rank % size, lanes ^ __hipcpu::from_rank(lanes, count)};
}

inline coalesced_group binary_partition(const __lane_group& parent, bool side) {
    const unsigned long long chosen = __ballot(side) & parent.__lanes;
    return coalesced_group(side ? chosen : parent.__lanes ^ chosen);
}

template <class Group> unsigned group_size(const Group& group) { return group.num_threads(); }
template <class Group> unsigned thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> bool is_valid(const Group& group) { return group.is_valid(); }
template <class Group> void sync(const Group& group) { group.sync(); }
inline void sync(const thread_block& block, __HIPCPU_LINE) { block.sync(line); }
}  // namespace cooperative_groups
