// expect: [88, 848, 88, 848, 88, 848, 88, 848]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int seen = 0, inner = t & 1, outer = out[t] + 1;
    do do seen = 10 * seen + __popcll(__ballot(1)); while (inner-- > 0); while (outer-- > 0);
    out[t] = seen;
}
