// The files beside this are what commit 35419a6 made of it: `Code::as_bytes` for each kind of device,
// and an ahead-of-time bundle with the source embedded. They must never be made again.
__device__ int offset = 100;

extern "C" __global__ void reverse(int* values) {
    __shared__ int staged[8];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[7 - threadIdx.x] + __shfl(offset * int(threadIdx.x), 1);
}
