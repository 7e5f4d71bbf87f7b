// fault: in a data race with the write
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ float sines[8], cosines[8];
    sincosf(t, &sines[t], &cosines[t]); // and here
    out[t] = t ? cosines[t - 1] : 0; // here
}
