// Fills a tensor.
//
// Defines, besides those of walk.hip and pattern.hip: UNROLL, the packs that a thread stores.

constexpr bool HASHED = PATTERN == HIPTENSOR || PATTERN == POSITIVE;

// Whether `pack_at` serves this many elements: they start a group, and hipTensor's counter does not wrap.
INLINE bool is_regular(const Parameters& parameters, u64 index, u32 count) {
    if (HASHED) return u32(index + parameters.seed) < ~0u - count;
    return LANES % GROUP == 0 && index * PARTS % GROUP == 0;
}

// The pack that starts `further` elements after `index`.
INLINE Pack<Component> pack_at(const Parameters& parameters, u64 index, u32 further) {
    const u64 group = index * PARTS / GROUP + further * PARTS / GROUP;
    Pack<Component> values = {};
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        values.put(lane, HASHED ? hiptensor_value<Component>(u32(index + parameters.seed) + further + lane / PARTS)
                                : value_at<Component>(parameters, group + lane / GROUP, lane % GROUP));
    }
    return values;
}

INLINE void fill_one_by_one(Component* tensor, const Parameters& parameters, const Modes& modes, const Place& place) {
    Component* start = start_of(tensor, place, 0);
#pragma unroll 1
    for (u32 lane = place.begin * PARTS; lane < place.end * PARTS; ++lane) {
        const u64 counter = u64(place.index) * PARTS + lane;
        start[lane / PARTS * stride_in_pack(modes, 0) + lane % PARTS] = value_at<Component>(parameters, counter / GROUP, counter % GROUP);
    }
}

// One block fills one tile. Where the grid cannot cover the tensor, the host launches again.
extern "C" __global__ void __launch_bounds__(BLOCK)
fill(Component* tensor, Parameters parameters, u64 first_tile, Route route) {
    const auto& [walk, modes] = route;
    constexpr u32 TILE = BLOCK * UNROLL;
    const Count tile = (first_tile + blockIdx.x) * TILE;
    if constexpr (ORDER == DENSE) {
        const u64 start = dense_index(walk, tile);
        if (are_whole(walk, tile, TILE) && is_regular(parameters, start, TILE * ELEMENTS)) {
            Pack<Component>* packs = (Pack<Component>*)(tensor + start * PARTS);
#pragma unroll
            for (u32 step = 0; step < UNROLL; ++step) {
                const u32 pack = step * BLOCK + threadIdx.x;
                packs[pack] = pack_at(parameters, start, pack * ELEMENTS);
            }
            return;
        }
    }
    // The rest of a plain array is too short to be worth the code.
    constexpr u32 AT_ONCE = ORDER == DENSE ? 1 : 2;
#pragma unroll 1
    for (u32 step = 0; step < UNROLL; step += AT_ONCE) {
        Place places[AT_ONCE];
        locate(walk, modes, tile + step * BLOCK + threadIdx.x, places);
#pragma unroll
        for (const Place& place : places) {
            Component* start = start_of(tensor, place, 0);
            if (is_run(modes, place, 0) && u64(start) % sizeof(Pack<Component>) == 0 && is_regular(parameters, place.index, ELEMENTS)) {
                *(Pack<Component>*)start = pack_at(parameters, place.index, 0);
            } else {
                fill_one_by_one(tensor, parameters, modes, place);
            }
        }
    }
}
