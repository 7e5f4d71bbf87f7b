typedef unsigned long long u64;

__device__ u64 sum_of_lanes(u64 value) {
#pragma unroll
    for (int mask = 32; mask > 0; mask /= 2)
        if (mask < warpSize) value += __shfl_xor(value, mask);
    return value;
}

extern "C" __global__ void shuffles(int* out) {
    const int self = threadIdx.x;
    out += 9 * self;
    out[0] = warpSize;
    out[1] = __shfl(self, 5);
    out[2] = __shfl(self, 11, 8);
    out[3] = __shfl_up(self, 3);
    out[4] = __shfl_up(self, 3, 16);
    out[5] = __shfl_down(self, 3);
    out[6] = __shfl_down(self, 3, 16);
    out[7] = __shfl_xor(self, 21);
    out[8] = __shfl_xor(self, 3, 4);
}

extern "C" __global__ void wide_shuffles(u64* bits) {
    double* out = reinterpret_cast<double*>(bits);
    const unsigned self = threadIdx.x;
    out[3 * self] = __shfl_xor(self + 0x1p-40, 1);
    out[3 * self + 1] = __shfl_xor(self + 0.5f, 1);
    out[3 * self + 2] = sum_of_lanes((1ull << 40) + self);
}

extern "C" __global__ void votes(u64* out) {
    const unsigned self = threadIdx.x;
    const u64 ballot = __ballot(self % 3 == 0);
    const int any = __any(self == 70), all = __all(self != 70);
    out[3 * self] = ballot, out[3 * self + 1] = any, out[3 * self + 2] = all;
}

extern "C" __global__ void after_exits(u64* out) {
    const unsigned self = threadIdx.x;
    if (self % 4 == 3) return;
    const u64 neighbour = __shfl(self, 1, 4);
    const u64 ballot = __ballot(1);
    out[2 * self] = neighbour, out[2 * self + 1] = ballot;
}

__device__ u64 who_else(u64* note) { return *note = __ballot(1); }

extern "C" __global__ void in_branches(u64* out) {
    const unsigned self = threadIdx.x;
    out += 4 * self;
    if (self % 2) {
        out[0] = __ballot(self % 3);
        if (self % 4 == 1) who_else(out + 1);
    } else if (self % 4 == 0)
        out[2] = __shfl_xor(self, 4);
    who_else(out + 3);
}

extern "C" __global__ void in_loops(u64* out) {
    const unsigned self = threadIdx.x;
    u64 seen = 0;
    for (unsigned round = 0; round < 5; ++round) {
        if (round == self % 7) break;
        seen += __popcll(__ballot(1));
        if ((self + round) % 3 == 0) continue;
        seen += 1000 * __popcll(__ballot(1));
    }
    out[2 * self] = seen;
    out[2 * self + 1] = sum_of_lanes(self);
}
