// expect: [2147483647, -2147483648, 0, 0, -1, 2147483647, -1294967296, 0]
// The rounding conversions out of range.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float big = 3e9f + z, nan = 0.f / z;
    const int r[8] = {__float2int_rn(big), __float2int_rz(-big), __float2int_rd(nan), (int)__float2uint_rn(-big), (int)__float2uint_ru(big * 2), __double2int_rn(big), (int)lrintf(big), (int)lroundf(nan)};
    out[t] = r[t];
}
