// expect: [1201, 1301, 1401, 1501, 1501, 1501, 1601, 1701]
// define: T=float
// define: value=broken
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    assert(t < 8);
    T nan = std::numeric_limits<T>::quiet_NaN(), root = std::sqrt(T(t * t));
    int a = std::isnan(nan) && std::isnan(NAN) && std::isinf(HUGE_VAL), b = std::abs(-1), bits;
    std::memcpy(&bits, &root, sizeof bits);
    const auto both = std::make_pair(std::clamp(t, 3, 5), std::max(int(std::floor(root)), 0));
    b += __shfl(both.second - both.first, t) + 4;
    std::swap(a, b);
    out[t] = 1000 + 100 * a + (b && sizeof(std::exp(root)) == 4 && bits == __float_as_int(root));
}
