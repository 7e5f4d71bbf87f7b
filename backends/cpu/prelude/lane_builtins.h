// AMD's builtins and functions that move values between the lanes of a wavefront.

namespace __hipcpu {
inline int read_first_lane(int value) { return __shfl(value, __builtin_ctzll(__activemask())); }

// A GPU would read whatever an inactive lane's register holds, which nothing here can know.
template <class T> T read_active_lane(T value, int source, const char* complaint) {
    if (!(__activemask() >> source & 1)) __hipcpu_abort(complaint);
    return __shfl(value, source);
}

inline int read_chosen_lane(int value, int source, const char* complaint) {
    return read_active_lane(value, read_first_lane(source) & (warpSize - 1), complaint);
}

inline int pull(int address, int value) { return __shfl(value, address >> 2); }

// Of several lanes that send to one, the highest wins.
inline int push(int address, int value) {
    u64 senders = __activemask();
    for (int bit = 1; bit < warpSize; bit *= 2) {
        const u64 have_bit = __ballot(address >> 2 & bit);
        senders &= __lane_id() & bit ? have_bit : ~have_bit;
    }
    value = __shfl(value, 63 - __builtin_clzll(senders | 1));
    return senders ? value : 0;
}

constexpr int within_quad(int self, int pattern) { return (self & ~3) | (pattern >> 2 * (self & 3) & 3); }

template <int Pattern> int swizzle(int value) {
    static_assert((Pattern & 0xffff) < 0xc000, "the CPU device has no rotating or FFT mode of ds_swizzle");
    const int self = __lane_id(), masked = ((self & Pattern) | Pattern >> 5) ^ Pattern >> 10;
    return __shfl(value, Pattern & 0x8000 ? within_quad(self, Pattern) : (self & 32) | (masked & 31));
}

// The lane that a DPP control makes `self` read.
constexpr int no_lane = -1, unknown_control = -2;
constexpr int dpp_source(int control, int self, int lanes) {
    const int row = self & ~15, column = self & 15, count = control & 15;
    if (control < 0x100) return within_quad(self, control);
    switch (control & ~15) {
    case 0x100: return column + count < 16 ? self + count : no_lane;
    case 0x110: return column >= count ? self - count : no_lane;
    case 0x120: return row | ((column - count) & 15);
    case 0x150: return row | count;
    case 0x160: return self ^ count;
    }
    switch (control) {
    case 0x130: return self + 1 < lanes ? self + 1 : no_lane;
    case 0x134: return (self + 1) % lanes;
    case 0x138: return self > 0 ? self - 1 : no_lane;
    case 0x13c: return (self + lanes - 1) % lanes;
    case 0x140: return self ^ 15;
    case 0x141: return self ^ 7;
    case 0x142: return row ? row - 1 : no_lane;
    case 0x143: return self > 31 ? 31 : no_lane;
    }
    return unknown_control;
}

template <int Control, int Rows, int Banks, bool ZeroFill, class T> T update_dpp(Exactly<T> old, T value) {
    static_assert(dpp_source(Control, 0, 64) != unknown_control, "the CPU device does not know this DPP control");
    constexpr bool is_cdna_only = (Control >= 0x130 && Control < 0x140) || Control == 0x142 || Control == 0x143;
    constexpr bool is_rdna_only = Control >= 0x160;
    static_assert(is_cdna ? !is_rdna_only : !is_cdna_only,
                  __amdgcn_processor__ " lacks this DPP control; HIP_CPU_TARGET selects another target");
    if constexpr (is_cdna_only || is_rdna_only) depend_on_target<T>();
    const int self = __lane_id(), source = dpp_source(Control, self, warpSize);
    const u64 active = __activemask();
    value = __shfl(value, source);
    if (!(Rows >> self / 16 & Banks >> self % 16 / 4 & 1)) return old;
    return source != no_lane && active >> source & 1 ? value : ZeroFill ? T() : old;
}

// A lane that gets no value is undefined on a GPU, and here looks like fresh memory.
template <int Control, int Rows, int Banks, bool ZeroFill, class T> T move_dpp(T value) {
    T undefined;
    __builtin_memset(&undefined, 0xff, sizeof undefined);
    return update_dpp<Control, Rows, Banks, ZeroFill>(undefined, value);
}

// Each lane of a row of 16 has four bits that select a lane of its own row, or of the other one.
template <int OtherRow>
unsigned permute_row(const char* complaint, unsigned old, unsigned value, unsigned low, unsigned high,
                     bool fetches_inactive, bool zero_fill) {
    const u64 selectors = (u64)read_first_lane(high) << 32 | (unsigned)read_first_lane(low), active = __activemask();
    const int self = __lane_id(), source = ((self & ~15) ^ OtherRow) | (selectors >> 4 * (self & 15) & 15);
    value = fetches_inactive ? read_active_lane(value, source, complaint) : __shfl(value, source);
    return active >> source & 1 ? value : zero_fill ? 0 : old;
}

// The odd rows of the first value change places with the even rows of the second.
template <int Row> Vector<unsigned, 2> swap_rows(const char* complaint, unsigned first, unsigned second, bool, bool) {
    const bool is_odd = __lane_id() & Row;
    const unsigned other = read_active_lane(is_odd ? first : second, __lane_id() ^ Row, complaint);
    return Vector<unsigned, 2>{is_odd ? other : first, is_odd ? second : other};
}

template <class T> T move_dpp8(T value, unsigned selectors) {
    return __shfl(value, selectors >> 3 * (__lane_id() & 7) & 7, 8);
}

template <class T, class Combine> T reduce_lanes(u64 members, T value, Combine combine) {
    members &= __activemask();
    T result = __shfl(value, __builtin_ctzll(members));
    while (members &= members - 1) result = combine(result, __shfl(value, __builtin_ctzll(members)));
    return result;
}
}  // namespace __hipcpu

#define __builtin_amdgcn_readfirstlane(...) __hipcpu::read_first_lane(__VA_ARGS__)
#define __builtin_amdgcn_readlane(...) __hipcpu::read_chosen_lane(__VA_ARGS__, __HIPCPU_HERE "readlane read an inactive lane")
#define __builtin_amdgcn_ds_bpermute(...) __hipcpu::pull(__VA_ARGS__)
#define __builtin_amdgcn_ds_permute(...) __hipcpu::push(__VA_ARGS__)
#define __builtin_amdgcn_ds_swizzle(value, ...) __hipcpu::swizzle<(__VA_ARGS__)>(value)
#define __builtin_amdgcn_update_dpp(old, value, ...) __hipcpu::update_dpp<__VA_ARGS__>(old, value)
#define __builtin_amdgcn_mov_dpp(value, ...) __hipcpu::move_dpp<__VA_ARGS__>(value)
#define __builtin_amdgcn_mov_dpp8(...) __hipcpu::move_dpp8(__VA_ARGS__)
#define __HIPCPU_PERMLANE __HIPCPU_HERE "permlane read an inactive lane"
#define __builtin_amdgcn_permlane16(...) __hipcpu::permute_row<0>(__HIPCPU_PERMLANE, __VA_ARGS__)
#define __builtin_amdgcn_permlanex16(...) __hipcpu::permute_row<16>(__HIPCPU_PERMLANE, __VA_ARGS__)
#define __builtin_amdgcn_permlane16_swap(...) __hipcpu::swap_rows<16>(__HIPCPU_PERMLANE, __VA_ARGS__)
#define __builtin_amdgcn_permlane32_swap(...) __hipcpu::swap_rows<32>(__HIPCPU_PERMLANE, __VA_ARGS__)
#define __builtin_amdgcn_ballot_w64(...) __ballot(bool(__VA_ARGS__))
#define __builtin_amdgcn_ballot_w32(...) ((unsigned)__ballot(bool(__VA_ARGS__)))
#define __builtin_amdgcn_read_exec() __activemask()
#define __builtin_amdgcn_read_exec_lo() ((unsigned)__activemask())
#define __builtin_amdgcn_read_exec_hi() ((unsigned)(__activemask() >> 32))
#define __builtin_amdgcn_wave_barrier() __syncwarp()

#define __hip_ds_bpermute(...) ((unsigned)__hipcpu::pull(__VA_ARGS__))
#define __hip_ds_permute(...) ((unsigned)__hipcpu::push(__VA_ARGS__))
#define __hip_ds_swizzle(value, pattern) ((unsigned)__hipcpu::swizzle<(pattern)>(value))
#define __hip_ds_bpermutef(address, value) __int_as_float(__hipcpu::pull(address, __float_as_int(value)))
#define __hip_ds_permutef(address, value) __int_as_float(__hipcpu::push(address, __float_as_int(value)))
#define __hip_ds_swizzlef(value, pattern) __int_as_float(__hipcpu::swizzle<(pattern)>(__float_as_int(value)))
#define __hip_move_dpp(value, ...) __hipcpu::move_dpp<__VA_ARGS__, int>(value)

inline unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
inline unsigned long long __lanemask_lt() { return __activemask() & (__lanemask_eq() - 1); }
inline unsigned long long __lanemask_gt() { return __activemask() & -__lanemask_eq() << 1; }

// Only for integers, whose result does not depend on the order.
#define __HIPCPU_REDUCTION(name, ...)                                                               \
    template <class T, __hipcpu::If<__hipcpu::is_integer<T>> = 0>                                   \
    auto __reduce_##name##_sync(unsigned long long members, T value) {                              \
        return __hipcpu::reduce_lanes(members, +value, [](auto a, auto b) { return __VA_ARGS__; }); \
    }
__HIPCPU_REDUCTION(add, 0u + a + b) __HIPCPU_REDUCTION(min, min(a, b)) __HIPCPU_REDUCTION(max, max(a, b))
__HIPCPU_REDUCTION(and, a & b) __HIPCPU_REDUCTION(or, a | b) __HIPCPU_REDUCTION(xor, a ^ b)
