// fault: thread (5,0,0), aborted
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    assert(t != 5); // here
}
