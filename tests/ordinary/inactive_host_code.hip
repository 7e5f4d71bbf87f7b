// expect: [1, 2, 3, 4, 5, 6, 7, 8]
// What is never compiled must not cost a source its headers or its integer types.
#ifdef ON_ANOTHER_MACHINE
#include <iostream>
typedef unsigned __int64 uint64_t;
int main() { std::cout << hipDeviceSynchronize(); }
#endif
#include <cmath>
#include <cstdio>
#include <cstring>
#include <utility>
extern "C" __global__ void k(int* out) {
    uint64_t a = 1, b = threadIdx.x + 1;
    if (out[threadIdx.x] == 7777) std::printf("%p", std::memset(out + threadIdx.x, 0, 4));
    std::swap(a, b);
    out[threadIdx.x] = std::exchange(a, 0) * std::sqrt(float(b)) + std::floor(0.5);
}
