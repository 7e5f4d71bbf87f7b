#include <hip/hip_runtime.h>
#include <hip/hip_fp8.h>

#define JOINED(a, b) a##b
#define TYPE(prefix, format) JOINED(prefix, format)
typedef TYPE(__hip_fp8_, FORMAT) One;
typedef TYPE(__hip_fp8x2_, FORMAT) Two;
typedef TYPE(__hip_fp8x4_, FORMAT) Four;
static_assert(sizeof(One) == 1 && sizeof(Two) == 2 && sizeof(Four) == 4, "");
constexpr auto kind = One::__default_interpret;

struct Inputs {
    float x;
    One one;
    Two two;
    Four four;

    __device__ Inputs(const unsigned* row) : x(__uint_as_float(row[0])) {
        one.__x = row[1];
        two.__x = row[1] << 8;
        four.__x = row[1] << 16;
    }

    // One code for all that are NaN.
    static __device__ unsigned code(unsigned char bits) {
        One value;
        value.__x = bits;
        return isnan((float)value) ? 0x100 : bits;
    }
};
