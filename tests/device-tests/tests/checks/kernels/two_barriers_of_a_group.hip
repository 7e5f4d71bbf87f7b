// fault: only 3 of the block's 8 threads
#include <hip/hip_cooperative_groups.h>
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const auto block = cooperative_groups::this_thread_block();
    if (t < 3) block.sync(); // here
    else block.sync();
}
