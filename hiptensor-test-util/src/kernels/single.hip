// Elements of one term each, in the output's order.
//
// Defines: OWN, the elements that a thread has in flight.

extern "C" __global__ void __launch_bounds__(BLOCK)
single(const LEFT* left, const RIGHT* right, const ADDEND* addend, Partial* partials, Output* values, Output* bounds,
       Finish how, u64 first_block, Kept kept) {
    const Tensors tensors = {left, right, addend, partials, values, bounds};
    const u64 first = (first_block + blockIdx.x) * (OWN * BLOCK) + threadIdx.x;
    Stored<LEFT> a[OWN] = {};
    Stored<RIGHT> b[OWN] = {};
    Offsets at[OWN];
    // One pass over the modes serves all the thread's elements.
    u64 positions[OWN];
#pragma unroll
    for (int i = 0; i < OWN; ++i) at[i] = {}, positions[i] = first + i * BLOCK;
#pragma unroll 1
    for (u32 index = 0; index + 1 < u32(kept.rank); ++index) {
        const Mode mode = kept.modes[index];
#pragma unroll
        for (int i = 0; i < OWN; ++i) at[i] = at[i].plus(mode.strides, mode.split(positions[i]));
    }
#pragma unroll
    for (int i = 0; i < OWN; ++i) {
        at[i] = at[i].plus(kept.slowest, positions[i]);
        at[i].in[IN_OUTPUT] = first + i * BLOCK;
        if (at[i].in[IN_OUTPUT] >= kept.count) continue;
        a[i] = element_at(left, at[i].in[IN_LEFT]);
        if (OPERATION == CONTRACT) b[i] = element_at(right, at[i].in[IN_RIGHT]);
    }
#pragma unroll
    for (int i = 0; i < OWN; ++i) {
        if (first + i * BLOCK < kept.count) tensors.finish(how, at[i], Partial::of(a[i], b[i]));
    }
}
