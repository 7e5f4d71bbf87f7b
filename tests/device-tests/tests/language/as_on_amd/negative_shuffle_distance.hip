// expect: [102, 103, 204, 305, 406, 507, 608, 708]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, value = t + out[t] + 1;
    const int before = __shfl_down(value, t ? -1 : 0), after = __shfl_up(value, t < 7 ? -1 : 0);
    out[t] = 100 * before + after;
}
