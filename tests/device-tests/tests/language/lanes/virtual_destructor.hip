// expect: [1, 0, 3, 2, 5, 4, 7, 6]
struct Base {
    __device__ virtual int partner() = 0;
    __device__ virtual ~Base() {}
};
struct Neighbour : Base {
    __device__ int partner() override { return __shfl_xor((int)threadIdx.x, 1); }
};
extern "C" __global__ void k(int* out) {
    Neighbour neighbour;
    out[threadIdx.x] = static_cast<Base&>(neighbour).partner();
}
