// Each thread takes one lane of one chunk of one element. A second launch merges the chunks.

// The terms that a thread has in flight.
constexpr int BATCH = OPERATION == CONTRACT || PARTS * sizeof(LEFT) > 4 ? 8 : 16;

// Adds `count` terms along one mode.
INLINE void add_run(Partial& partial, const Tensors& tensors, const Offsets& start, const Offsets& step, u64 count) {
    const LEFT* left = tensors.left + start.in[IN_LEFT] * PARTS;
    const RIGHT* right = tensors.right + start.in[IN_RIGHT] * PARTS;
    const auto add_batch = [&](u32 terms) {
        Stored<LEFT> a[BATCH] = {};
        Stored<RIGHT> b[BATCH] = {};
#pragma unroll
        for (u32 i = 0; i < BATCH; ++i) {
            if (i < terms) a[i] = element_at(left, 0);
            if (i < terms && OPERATION == CONTRACT) b[i] = element_at(right, 0);
            left += step.in[IN_LEFT] * PARTS, right += step.in[IN_RIGHT] * PARTS;
        }
#pragma unroll
        for (u32 i = 0; i < BATCH; ++i) {
            if (i < terms) partial.add_term(a[i].widened(), b[i].widened());
        }
    };
#pragma unroll 1
    for (; count >= BATCH; count -= BATCH) add_batch(BATCH);
    if (count > 0) add_batch(u32(count));
}

extern "C" __global__ void __launch_bounds__(BLOCK)
accumulate(const LEFT* left, const RIGHT* right, const ADDEND* addend, Partial* partials, Output* values, Output* bounds,
           Finish how, u64 first_block, Split split, Summed summed, Kept kept, u32 is_merging) {
    __shared__ Partial of_threads[BLOCK];
    const Tensors tensors = {left, right, addend, partials, values, bounds};
    const u32 lanes = 1 << split.lane_bits, width = BLOCK >> split.lane_bits;
    const u32 lane = split.along_terms ? threadIdx.x & (lanes - 1) : threadIdx.x * lanes / BLOCK;
    const u32 place = split.along_terms ? threadIdx.x >> split.lane_bits : threadIdx.x & (width - 1);
    const u64 block = first_block + blockIdx.x, groups = (kept.count * lanes + BLOCK - 1) / BLOCK;
    const u64 chunk = split.chunks > 1 ? block / groups : 0, element = (block - chunk * groups) * width + place;
    const u64 end = element < kept.count ? split.end_of(chunk, summed.count) : 0;
    const Offsets at = kept.offsets(element), step = Offsets{}.plus(summed.modes[0].strides, lanes);

    Partial partial = Partial::empty();
    u64 term = chunk * split.terms + lane;
    if (is_merging) {
#pragma unroll 4
        for (; term < end; term += lanes) partial.merge(partials[term * kept.count + at.in[IN_OUTPUT]]);
    }
    // Divisions are slow, so they are done once for each run along the fastest mode.
    while (term < end) {
        u64 rest = term, run = end - term;
        if (summed.rank > 1) {
            const u64 in_row = summed.modes[0].length - summed.modes[0].split(rest);
            if (in_row < run) run = in_row;
        }
        const u64 count = (run + lanes - 1) >> split.lane_bits;
        add_run(partial, tensors, at.plus(summed.offsets(term)), step, count);
        term += count << split.lane_bits;
    }

    if (lanes > 1) {
        of_threads[threadIdx.x] = partial;
        __syncthreads();
    }
    if (lane > 0 || element >= kept.count) return;
#pragma unroll 4
    for (u32 other = 1; other < lanes; ++other) partial.merge(of_threads[threadIdx.x + other * (split.along_terms ? 1 : width)]);
    if (split.chunks > 1) {
        partials[chunk * kept.count + at.in[IN_OUTPUT]] = partial;
    } else {
        tensors.finish(how, at, partial);
    }
}
