// fault: in a data race with the atomic
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    atomicAdd((float*)out, 1.f); // here
    if (t == 0) out[1] = out[0]; // and here
}
