// fault: of a block that has been freed
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int* own = static_cast<int*>(malloc(8));
    own[0] = own[1] = t;
    out[t] = own[1];
    free(own);
    out[t] = own[0]; // here
}
