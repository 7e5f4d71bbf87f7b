// Copies elements of a strided tensor to a plain array, in the order of their indices.
//
// Defines, besides those of walk.hip: COMPONENT. A pack is one element.

extern "C" __global__ void __launch_bounds__(BLOCK)
gather_elements(const COMPONENT* tensor, COMPONENT* out, u64 first, u64 count, Route route) {
    const auto& [walk, modes] = route;
    const u64 position = u64(blockIdx.x) * BLOCK + threadIdx.x;
    if (position >= count) return;
    Place place[1];
    locate(walk, modes, first + position, place);
    ((Pack<COMPONENT>*)out)[position] = gather(tensor, modes, place[0], 0);
}
