// expect: [1, 0, 3, 2, 5, 4, 7, 6]
extern "C" __global__ void k(int* out) {
    int old = __builtin_nondeterministic_value(old);
    out[threadIdx.x] = __builtin_amdgcn_update_dpp(old, (int)threadIdx.x, 0xb1, 0xf, 0xf, false);
}
