// expect: [255, 0, 0, 0, 0, 0, 0, 0]
extern "C" __global__ void k(int* out) {
    const int bit = 1 << threadIdx.x;
    if (threadIdx.x % 2 == 0) atomicOr(out, bit);
    else for (int old = *out, guess = -1; guess != old;) guess = old, old = atomicCAS(out, guess, guess | bit);
}
