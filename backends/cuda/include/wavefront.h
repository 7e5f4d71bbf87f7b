// HIP's wavefront functions, which take no mask of lanes and give 64-bit results.
//
// As on AMD, each works among the lanes that arrive together, so it may stand inside a branch.
// Naming every lane instead would make those inside wait for the others to leave the kernel.
#pragma once

inline unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

namespace __hip {
constexpr int warp_size = 32;

inline unsigned long long active() { return __activemask(); }
inline unsigned long long ballot(int vote) { return __ballot_sync(__activemask(), vote); }
inline int any(int vote) { return __any_sync(__activemask(), vote); }
inline int all(int vote) { return __all_sync(__activemask(), vote); }

// Moves a value of any type, a word at a time.
template <class T, class Move> inline T by_words(T value, Move move) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = move(word);
    memcpy(&value, words, sizeof value);
    return value;
}
}  // namespace __hip

#define __hip_shuffle(name, Lane)                                                                 \
    template <class T> inline T name(T value, Lane lane, int width = __hip::warp_size) {          \
        return __hip::by_words(                                                                   \
            value, [=](unsigned word) { return name##_sync(__activemask(), word, lane, width); }); \
    }
__hip_shuffle(__shfl, int)
__hip_shuffle(__shfl_up, unsigned)
__hip_shuffle(__shfl_down, unsigned)
__hip_shuffle(__shfl_xor, int)

template <class T> inline unsigned long long __match_any(T value) {
    return __match_any_sync(__activemask(), value);
}
template <class T> inline unsigned long long __match_all(T value, int* all_equal) {
    return __match_all_sync(__activemask(), value, all_equal);
}

// NVRTC declares these names already, with other types.
#define warpSize __hip::warp_size
#define __activemask __hip::active
#define __ballot __hip::ballot
#define __ballot64 __hip::ballot
#define __any __hip::any
#define __all __hip::all
