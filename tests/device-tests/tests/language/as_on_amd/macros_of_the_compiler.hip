// expect: [1, 1, 0, 4, 0, 0, 0, 0]
// A source chooses its path by the compiler and its attributes.
extern "C" __global__ void k(int* out) {
#ifdef __clang__
    if (threadIdx.x == 0) out[0] = 1;
#endif
#if __has_attribute(amdgpu_flat_work_group_size) && __has_attribute(__aligned__)
    if (threadIdx.x == 1) out[1] = 1;
#endif
#if __has_attribute(no_such_attribute)
    if (threadIdx.x == 2) out[2] = 1;
#endif
    if (threadIdx.x == 3) out[3] = __GNUC__;
}
