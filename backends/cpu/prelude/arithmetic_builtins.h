// AMD's builtins that compute within one lane.

namespace __hipcpu {
// The field of `width` bits from `offset` on. A signed T extends its sign.
template <class T> T bit_field(T word, unsigned offset, unsigned width) {
    offset &= 31, width &= 31;
    if (width == 0) return 0;
    return offset + width < 32 ? T((unsigned)word << (32 - offset - width)) >> (32 - width) : word >> offset;
}

template <int Width, class A, class B = A, class Sum = A>
Sum dot(Exactly<A> a, Exactly<B> b, Exactly<Sum> start, bool clamp) {
    long long sum = start;
    for (int offset = 0; offset < 32; offset += Width)
        sum += (long long)bit_field(a, offset, Width) * bit_field(b, offset, Width);
    return clamp ? saturate<Sum>(sum) : (Sum)sum;
}

template <class Pair> unsigned word_of(Pair pair) {
    static_assert(!is_number<Pair>, "this dot product takes vectors of two lanes");
    return bits_as<unsigned>(pair);
}
template <class T, class A, class B> T dot_of_pairs(A a, B b, Exactly<T> start, bool clamp) {
    return dot<16, T>(word_of(a), word_of(b), start, clamp);
}

template <int Width> int dot_of_mixed_signs(bool a_is_signed, int a, bool b_is_signed, int b, int start, bool clamp) {
    if (a_is_signed && b_is_signed) return dot<Width, int>(a, b, start, clamp);
    if (a_is_signed) return dot<Width, int, unsigned>(a, b, start, clamp);
    if (b_is_signed) return dot<Width, unsigned, int, int>(a, b, start, clamp);
    return dot<Width, unsigned, unsigned, int>(a, b, start, clamp);
}

// The flag does nothing: AMD's library always sets it, for sums of any size.
template <class A, class B> float dot_of_halves(A left, B right, float start, bool) {
    const __half2 a = bits_as<__half2>(word_of(left)), b = bits_as<__half2>(word_of(right));
    return (double)a.x * (double)b.x + (double)a.y * (double)b.y + start;
}

// Selectors past the eight bytes give the sign of an odd one, then zeros, then ones.
inline unsigned permute_bytes(unsigned high, unsigned low, unsigned selectors) {
    const u64 bytes = (u64)high << 32 | low;
    unsigned result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const unsigned pick = selectors >> shift & 0xff;
        const unsigned byte = pick < 8 ? bytes >> 8 * pick
                            : pick < 12 ? -(bytes >> (16 * (pick - 8) + 15) & 1)
                            : -(pick > 12);
        result |= (byte & 0xff) << shift;
    }
    return result;
}

template <int Width> unsigned sum_of_differences(unsigned a, unsigned b, unsigned sum) {
    for (int offset = 0; offset < 32; offset += Width)
        sum = __usad(bit_field(a, offset, Width), bit_field(b, offset, Width), sum);
    return sum;
}

inline float median(float a, float b, float c) {
    if (a != a || b != b || c != c) return min(min(a, b), c);
    return max(min(a, b), min(max(a, b), c));
}

// It stays below 1 even for a tiny negative number.
inline float fraction(float x) { return x - floorf(x) == 1 ? 0x1.fffffep-1f : x - floorf(x); }

// The instructions for sines and cosines measure an angle in turns.
inline double radians(float turns) { return (turns - rintf(turns)) * 6.283185307179586; }

#ifdef __FLT16_MAX__
inline Vector<_Float16, 2> halves_toward_zero(float x, float y) {
    const auto truncated = [](float value) -> unsigned {
        const __half nearest = value;
        return nearest.__x - (fabsf(nearest) > fabsf(value));
    };
    return bits_as<Vector<_Float16, 2>>(truncated(x) | truncated(y) << 16);
}
#endif

// A hint for the cache, which cannot fault.
inline void prefetch(const void*, unsigned) {}

inline unsigned count_below(u64 lanes, unsigned start) { return start + __popcll(lanes & ((1ull << __lane_id()) - 1)); }
}  // namespace __hipcpu

#define __builtin_amdgcn_sdot2(...) __hipcpu::dot_of_pairs<int>(__VA_ARGS__)
#define __builtin_amdgcn_udot2(...) __hipcpu::dot_of_pairs<unsigned>(__VA_ARGS__)
#define __builtin_amdgcn_sdot4(...) (__hipcpu::dot<8, int>(__VA_ARGS__))
#define __builtin_amdgcn_udot4(...) (__hipcpu::dot<8, unsigned>(__VA_ARGS__))
#define __builtin_amdgcn_sdot8(...) (__hipcpu::dot<4, int>(__VA_ARGS__))
#define __builtin_amdgcn_udot8(...) (__hipcpu::dot<4, unsigned>(__VA_ARGS__))
#define __builtin_amdgcn_sudot4(...) __hipcpu::dot_of_mixed_signs<8>(__VA_ARGS__)
#define __builtin_amdgcn_sudot8(...) __hipcpu::dot_of_mixed_signs<4>(__VA_ARGS__)
#define __builtin_amdgcn_fdot2(...) __hipcpu::dot_of_halves(__VA_ARGS__)
#define __ockl_fdot2 __hipcpu::dot_of_halves

#define __HIPCPU_MIXED_DOT(Vector, Sum, width)                                                     \
    inline Sum amd_mixed_dot(Vector a, Vector b, Sum start, bool clamp) {                          \
        return __hipcpu::dot<width, Sum>(__hipcpu::bits_as<Sum>(a), __hipcpu::bits_as<Sum>(b), start, clamp); \
    }
__HIPCPU_MIXED_DOT(short2, int, 16) __HIPCPU_MIXED_DOT(ushort2, unsigned, 16)
__HIPCPU_MIXED_DOT(char4, int, 8) __HIPCPU_MIXED_DOT(uchar4, unsigned, 8)
__HIPCPU_MIXED_DOT(int, int, 4) __HIPCPU_MIXED_DOT(unsigned, unsigned, 4)
inline float amd_mixed_dot(__half2 a, __half2 b, float start, bool clamp) {
    return __hipcpu::dot_of_halves(a, b, start, clamp);
}

#define __builtin_amdgcn_perm(...) __hipcpu::permute_bytes(__VA_ARGS__)
#define __builtin_amdgcn_ubfe(...) __hipcpu::bit_field<unsigned>(__VA_ARGS__)
#define __builtin_amdgcn_sbfe(...) ((unsigned)__hipcpu::bit_field<int>(__VA_ARGS__))
#define __builtin_amdgcn_alignbit(high, low, bits) __funnelshift_r(low, high, bits)
#define __builtin_amdgcn_alignbyte(high, low, bytes) __funnelshift_r(low, high, 8u * (bytes))
#define __builtin_amdgcn_sad_u8(...) __hipcpu::sum_of_differences<8>(__VA_ARGS__)
#define __builtin_amdgcn_sad_u16(...) __hipcpu::sum_of_differences<16>(__VA_ARGS__)
#define __builtin_amdgcn_fmed3f(...) __hipcpu::median(__VA_ARGS__)

#define __builtin_amdgcn_rcpf(...) __hipcpu::flushed(1 / __hipcpu::flushed(__VA_ARGS__))
#define __builtin_amdgcn_sqrtf(...) ::sqrtf(__hipcpu::flushed(__VA_ARGS__))
#define __builtin_amdgcn_rsqf(...) ::rsqrtf(__hipcpu::flushed(__VA_ARGS__))
#define __builtin_amdgcn_exp2f(...) __hipcpu::flushed(::exp2f(__VA_ARGS__))
#define __builtin_amdgcn_logf(...) ::log2f(__hipcpu::flushed(__VA_ARGS__))
#define __builtin_amdgcn_sinf(...) ((float)::sin(__hipcpu::radians(__VA_ARGS__)))
#define __builtin_amdgcn_cosf(...) ((float)::cos(__hipcpu::radians(__VA_ARGS__)))
#define __builtin_amdgcn_fractf(...) __hipcpu::fraction(__VA_ARGS__)
#define __builtin_amdgcn_ldexpf(...) ::ldexpf(__VA_ARGS__)
#define __builtin_amdgcn_cvt_pkrtz(...) __hipcpu::halves_toward_zero(__VA_ARGS__)

#define __builtin_amdgcn_mbcnt_lo(lanes, start) __hipcpu::count_below((unsigned)(lanes), start)
#define __builtin_amdgcn_mbcnt_hi(lanes, start) __hipcpu::count_below((__hipcpu::u64)(lanes) << 32, start)
#define __builtin_amdgcn_wavefrontsize() ((unsigned)::warpSize)
#define __builtin_amdgcn_workitem_id_x() (+::threadIdx.x)
#define __builtin_amdgcn_workitem_id_y() (+::threadIdx.y)
#define __builtin_amdgcn_workitem_id_z() (+::threadIdx.z)
#define __builtin_amdgcn_workgroup_id_x() (+::blockIdx.x)
#define __builtin_amdgcn_workgroup_id_y() (+::blockIdx.y)
#define __builtin_amdgcn_workgroup_id_z() (+::blockIdx.z)
#define __builtin_amdgcn_workgroup_size_x() ((unsigned short)::blockDim.x)
#define __builtin_amdgcn_workgroup_size_y() ((unsigned short)::blockDim.y)
#define __builtin_amdgcn_workgroup_size_z() ((unsigned short)::blockDim.z)
#define __builtin_amdgcn_grid_size_x() (::gridDim.x * ::blockDim.x)
#define __builtin_amdgcn_grid_size_y() (::gridDim.y * ::blockDim.y)
#define __builtin_amdgcn_grid_size_z() (::gridDim.z * ::blockDim.z)
#define __builtin_amdgcn_s_prefetch_data(...) __hipcpu::prefetch(__VA_ARGS__)
