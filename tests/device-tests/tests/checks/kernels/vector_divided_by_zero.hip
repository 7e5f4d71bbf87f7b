// fault: thread (0,0,0), divided an integer by zero
extern "C" __global__ void k(int* out) {
    const int2 parts = make_int2(1, out[0]);
    out[0] = (make_int2(4, 4) / parts).y; // here
}
