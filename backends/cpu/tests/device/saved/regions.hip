// The files beside this are what commit 35419a6 made of it, as code and with -fgpu-rdc as bitcode.
// They must never be made again.
__device__ unsigned company() { return __popcll(__ballot(1)); }

extern "C" __global__ void k(unsigned* out, long) {
    unsigned rounds = threadIdx.x % 2, seen = 0;
    do seen = 10 * seen + company(); while (rounds--);
    out[threadIdx.x] = 10 * seen + company();
}
