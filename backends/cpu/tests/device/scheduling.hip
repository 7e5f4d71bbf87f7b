#define KERNEL(name) extern "C" __global__ void name(unsigned* out, long n)

// These count the lanes that run together. A GPU compiler may merge like code in two branches, so
// the shared suite cannot ask for this much.
__device__ unsigned company() { return __popcll(__ballot(1)); }

__device__ unsigned unless_odd(unsigned lane) {
    if (lane % 2) return 0;
    return company();
}

KERNEL(both_arms) {
    if (threadIdx.x < 3) out[threadIdx.x] = company();
    else out[threadIdx.x] = 10 * company();
}

KERNEL(early_return) {
    const unsigned inside = unless_odd(threadIdx.x);
    out[threadIdx.x] = 10 * inside + company();
}

KERNEL(do_while) {
    unsigned rounds = threadIdx.x % 2, seen = 0;
    do seen = 10 * seen + company(); while (rounds--);
    out[threadIdx.x] = 10 * seen + company();
}

KERNEL(cases) {
    unsigned seen = 0;
    const auto count = [] { return company(); };
    switch (threadIdx.x % 4) {
    case 0: seen = count(); break;
    default: break;
    }
    out[threadIdx.x] = 10 * seen + count();
}

KERNEL(conditional_expression) {
    const unsigned inside = threadIdx.x < 3 ? __popcll(__ballot(1)) : 0;
    out[threadIdx.x] = 10 * inside + company();
}

KERNEL(inactive_source) {
    if (threadIdx.x % 2) out[threadIdx.x] = __shfl(threadIdx.x + 1, 2) + 7;
    else out[threadIdx.x] = __match_any(threadIdx.x / 4);
}

// Each block waits until `n` blocks have begun.
KERNEL(rendezvous) {
    atomicAdd(out, 1u);
    while (atomicAdd(out, 0u) + 1 < n) {}
}

// Blocks far along a row take another path than the first ones.
KERNEL(last_blocks) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) out[i - n] = i;
}

KERNEL(below) {
    const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) out[i] += 2;
    else out[i] += 3;
}

KERNEL(not_above) {
    int i = threadIdx.x + blockDim.x * blockIdx.x;
    if (i >= n) return;
    out[i] += 2;
}

// The last thread of a block passes this check, though others before it do not.
KERNEL(wrapping) {
    unsigned char i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(out, 1u);
}
