// A small language model's kernels. Each takes a `Variant`: a right way to write it, or a planted bug.
// The test defines T and the enum.

constexpr int BLOCK = 64;
#define IS(name) (variant == name)

__device__ float stored(float value) { return float(T(value)); }

__device__ float across_block(bool is_max, float value, int variant) {
    __shared__ float parts[BLOCK];
    parts[threadIdx.x] = value;
    __syncthreads();
    for (int step = IS(reduction_skips_half_the_block) ? BLOCK / 4 : BLOCK / 2; step > 0; step /= 2) {
        if (threadIdx.x < step) {
            const float other = parts[threadIdx.x + step];
            parts[threadIdx.x] = is_max ? fmaxf(parts[threadIdx.x], other) : parts[threadIdx.x] + other;
        }
        __syncthreads();
    }
    value = parts[0];
    if (!IS(no_barrier_before_reuse)) __syncthreads();
    return value;
}

extern "C" __global__ void softmax(T* x, T* y, int n, int variant) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    const bool is_online = IS(online) || IS(sum_is_not_rescaled);
    float top = IS(maximum_starts_at_zero) ? 0 : -3e38f, sum = 0;
    const int seen = IS(maximum_has_no_loop) ? min(n, 256) : IS(maximum_drops_its_tail) && n > 256 ? n / 4 * 4 : n;
    for (int i = threadIdx.x; i < seen + IS(maximum_reads_one_too_far); i += BLOCK) {
        const float value = float(x[i]), higher = fmaxf(top, value);
        if (is_online) sum = sum * (IS(sum_is_not_rescaled) ? 1 : __expf(top - higher)) + __expf(value - higher);
        top = higher;
    }
    const float own_top = top, log2_e = 1.44269504f;
    top = IS(maximum_is_not_subtracted) ? 0 : across_block(true, top, variant);
    auto weight = [&](int i) { return IS(base_two) ? exp2f(float(x[i]) * log2_e - top * log2_e) : __expf(float(x[i]) - top); };
    if (is_online) {
        sum *= __expf(own_top - top);
    } else {
        const int end = IS(sum_drops_its_tail) && n > 1024 ? n / BLOCK * BLOCK : IS(sum_has_no_loop) ? min(n, BLOCK) : n;
        for (int i = threadIdx.x; i < end; i += BLOCK) sum = IS(sum_is_kept_in_16_bits) ? stored(sum + weight(i)) : sum + weight(i);
    }
    sum = across_block(false, sum, variant);
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float value = weight(i);
        y[i] = T(IS(online) ? value * __fdividef(1, sum) : value / sum);
        if (IS(input_is_scratch)) x[i] = T(value);
    }
    if (IS(padding_is_cleared_past_the_end) && blockIdx.x == gridDim.x - 1 && threadIdx.x == 0 && n % 4 != 0) y[n] = T(0.0f);
}

extern "C" __global__ void rms_norm(const T* x, const T* weight, T* y, int n, float epsilon, int variant) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float square = float(x[i]) * float(x[i]);
        sum += IS(squares_overflow_f16) ? stored(square) : square;
    }
    const float mean = across_block(false, sum, variant) / (IS(mean_counts_padding) && n > 256 ? (n + 31) / 32 * 32 : n);
    epsilon = IS(no_epsilon) ? 0 : IS(epsilon_of_another_model) ? epsilon / 10 : epsilon;
    const float scale = IS(epsilon_outside_the_root) ? 1 / (sqrtf(mean) + epsilon) : rsqrtf(mean + epsilon);
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float normal = float(x[i]) * scale;
        y[i] = T((IS(rounds_before_the_weight) ? stored(normal) : normal) * float(weight[IS(weight_by_thread) ? threadIdx.x : i]));
    }
}

extern "C" __global__ void layer_norm(const T* x, const T* weight, const T* bias, T* y, int n, float epsilon, int variant) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < n; i += BLOCK) sum += float(x[i]);
    const float mean = across_block(false, sum, variant) / n;
    const float centre = IS(one_pass) || IS(variance_is_not_centred) ? 0 : mean;
    for (int i = threadIdx.x; i < n; i += BLOCK) squares += (float(x[i]) - centre) * (float(x[i]) - centre);
    float variance = across_block(false, squares, variant) / (IS(variance_is_unbiased) ? max(n - 1, 1) : n);
    if (IS(one_pass)) variance = fmaxf(variance - mean * mean, 0);
    const float scale = rsqrtf(variance + epsilon);
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float value = float(x[i]), w = float(weight[i]), b = float(bias[i]);
        const float normal = IS(one_pass) ? value * scale - mean * scale : (value - mean) * scale;
        y[i] = T(IS(bias_before_the_weight) ? (normal + b) * w : normal * w + b);
    }
}

// A thread for each pair of features.
extern "C" __global__ void rotary(const T* x, T* y, int tokens, int heads, int pairs, int first, int variant) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x, pair = at % pairs, row = at / pairs;
    if (row >= tokens * heads) return;
    const int token = IS(tokens_and_heads_swapped) ? row % tokens : row / heads;
    const float position = token + (IS(position_ignores_the_cache) ? 0 : first) + IS(position_counts_from_one);
    const float frequency = IS(frequency_by_powers) ? powf(powf(10000, -1.0f / pairs), pair)
                          : IS(tables_in_the_type)  ? __expf(-logf(10000) * pair / pairs)
                                                    : powf(10000, -float(pair) / (IS(exponent_is_halved) ? 2 * pairs : pairs));
    float angle = IS(frequency_by_products) ? position : position * frequency;
    const float ratio = powf(10000, -1.0f / pairs);
    for (int i = 0; i < pair && IS(frequency_by_products); ++i) angle *= ratio;
    if (IS(angle_is_kept_in_16_bits)) angle = stored(angle);
    auto rough = [&](float value) { return IS(tables_in_the_type) ? stored(value) : value; };
    const float sine = rough(IS(turns_backwards) ? -sinf(angle) : sinf(angle)), cosine = rough(cosf(angle));
    const int one = row * 2 * pairs + (IS(pairs_are_neighbours) ? 2 * pair : pair), two = one + (IS(pairs_are_neighbours) ? 1 : pairs);
    const float a = float(x[one]), b = float(x[two]);
    y[one] = T(rough(a * cosine) - rough(b * sine));
    y[two] = T(rough(a * sine) + rough(b * cosine));
}

// Causal, with an online softmax over tiles of keys. A thread for each query of each head.
extern "C" __global__ void attention(const T* q, const T* k, const T* v, T* out, int heads, int group, int queries, int keys, int d, int variant) {
    constexpr int TILE = 16, MOST_FEATURES = 32;
    const int row = blockIdx.x * blockDim.x + threadIdx.x, head = row / queries;
    if (head >= heads) return;
    const int key_head = IS(groups_are_interleaved) ? head % (heads / group) : head / group;
    q += row * d, out += row * d, k += key_head * keys * d, v += key_head * keys * d;
    int seen = row % queries + 1 + (IS(mask_ignores_the_cache) ? 0 : keys - queries);
    if (IS(mask_shows_the_next_key)) seen = min(seen + 1, keys);
    const float scale = IS(scale_lacks_its_root) ? 1.0f / d : rsqrtf(d);
    float top = IS(running_maximum_starts_at_zero) ? 0 : -3e38f, sum = 0, sums[MOST_FEATURES] = {};
    for (int first = 0; first < seen; first += TILE) {
        const int count = min(TILE, seen - first);
        float scores[TILE], higher = top;
        for (int key = 0; key < count; ++key) {
            float score = 0;
            for (int i = 0; i < d; ++i) score += (IS(flash) ? float(q[i]) * scale : float(q[i])) * float(k[(first + key) * d + i]);
            scores[key] = IS(flash) ? score : score * scale;
            higher = fmaxf(higher, scores[key]);
        }
        const float fade = __expf(top - higher);
        top = higher, sum *= fade;
        for (int i = 0; i < d && !IS(output_is_not_rescaled); ++i) sums[i] *= fade;
        for (int key = 0; key < (IS(masked_values_are_read) ? TILE : count); ++key) {
            const float weight = key < count ? __expf(scores[key] - top) : 0;
            sum += weight;
            for (int i = 0; i < d; ++i) sums[i] += (IS(flash) ? stored(weight) : weight) * float(v[(first + key) * d + i]);
        }
    }
    for (int i = 0; i < d; ++i) out[i] = T(sums[i] / sum);
}

// Weights of 4 bits, two to a byte, with a zero point of 8 and a scale for each group of 32.
extern "C" __global__ void matvec_q4(const unsigned char* weights, const T* scales, const T* x, T* y, int groups, int variant) {
    weights += blockIdx.x * groups * 16;
    if (!IS(scales_of_the_first_row)) scales += blockIdx.x * groups;
    float sum = 0;
    for (int group = threadIdx.x; group < groups; group += BLOCK) {
        const float scale = float(scales[IS(groups_of_64) ? group / 2 : group]);
        float part = 0;
        for (int i = 0; i < 32; ++i) {
            const int code = weights[group * 16 + i / 2] >> 4 * (IS(nibbles_swapped) ? 1 - i % 2 : i % 2) & 15;
            const float level = code - (IS(zero_point_of_seven) ? 7 : 8);
            part += (IS(scales_each_group_once) ? level : level * scale) * float(x[group * 32 + i]);
        }
        sum += IS(scales_each_group_once) ? part * scale : part;
    }
    sum = across_block(false, sum, variant);
    if (threadIdx.x == 0) y[blockIdx.x] = T(sum);
}

// Each row becomes 8-bit integers and a scale.
extern "C" __global__ void quantise(const T* x, signed char* codes, float* scales, int n, int variant) {
    x += blockIdx.x * n, codes += blockIdx.x * n;
    float top = 0;
    for (int i = threadIdx.x; i < n; i += BLOCK) top = fmaxf(top, IS(maximum_lacks_its_abs) ? float(x[i]) : fabsf(float(x[i])));
    top = across_block(true, top, variant);
    if (IS(zero_rows_are_skipped) && top == 0) return;
    const float scale = fmaxf(top, 1e-30f) / 127;
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float level = IS(multiplies_by_the_inverse) ? float(x[i]) * (1 / scale) : float(x[i]) / scale;
        codes[i] = (signed char)fminf(fmaxf(IS(truncates) ? truncf(level) : IS(multiplies_by_the_inverse) ? roundf(level) : rintf(level), -127), 127);
    }
    if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}
