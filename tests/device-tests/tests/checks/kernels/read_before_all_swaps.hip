// fault: in a data race
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int old = *out, assumed;
    do assumed = old, old = atomicCAS(out, assumed, assumed + 1); while (old != assumed); // and here
    if (t == 3) out[1] = *out; // here
}
