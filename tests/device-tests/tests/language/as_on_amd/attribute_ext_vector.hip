// expect: [4, 1, 7, 16, 1, -2147483648, 1073741824, -1]
// Swizzles, splats and the size of ext_vector_type vectors.
typedef int i3 __attribute__((ext_vector_type(3)));
typedef int i4 __attribute__((ext_vector_type(4)));
typedef unsigned u4 __attribute__((ext_vector_type(4)));
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const i4 a = {1 + z, 2, 3, 4}, b = a.wzyx, s = (i4)(7 + z);
    const u4 shifted = (u4)(0x80000000u) >> (u4){31u + z, 32u + z, 33u + z, 1u + z};
    const int r[8] = {b.x, b.w, s.w, sizeof(i3), (int)shifted.x, (int)shifted.y, (int)shifted.z, (a > 2).w};
    out[t] = r[t];
}
