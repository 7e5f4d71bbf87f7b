// fault: wrote 33 bytes
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const char bytes[33] = {1};
    if (t == 0) memcpy(out, bytes, 33); // here
}
