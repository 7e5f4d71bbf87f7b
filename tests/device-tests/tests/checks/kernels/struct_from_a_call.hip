// fault: wrote 16 bytes
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    reinterpret_cast<float4*>(out)[t] = make_float4(1, 2, 3, 4); // here
}
