// expect: [5, 6, 7, 8, 9, 10, 11, 12]
// A mask of all 32 bits is computed and not used, and a rotation by 0 is joined with |.
template <int Bits> __device__ unsigned low_bits(unsigned x) {
    const int width = Bits;
    const unsigned mask = (1u << width) - 1;
    return Bits == 32 ? x : x & mask;
}
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const unsigned x[2] = {low_bits<32>(t + 5), 0};
    out[t] = (x[z] << z) | (x[z] >> (32 - z));
}
