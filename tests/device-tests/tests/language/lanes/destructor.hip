// expect: [38, 38, 38, 58, 58, 58, 58, 58]
struct Counter {
    int& seen;
    __device__ ~Counter() { seen = 10 * seen + __popcll(__ballot(1)); }
};
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int seen = 0;
    {
        Counter outer{seen};
        if (t < 3) Counter inner{seen};
        else seen += __popcll(__ballot(t));
    }
    out[t] = seen;
}
