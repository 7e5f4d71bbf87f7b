// fault: is no multiple of 16
extern "C" __global__ void k(int* out) {
    const int4 four = *(const int4*)(out + 1); // here
    if (four.x) out[0] = 1;
}
