// expect: [8, 6, 4, 2, 8, 6, 4, 2]
// Every iteration ends in a vote, and so needs no wait of its own. The outer loop has none that all lanes pass.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];
    int last = 0;
    for (int round = z; round < 2; ++round) {
        int i = 0;
        do last = __popcll(__ballot(1)); while (++i <= t % 4 + z);
    }
    out[t] = last;
}
