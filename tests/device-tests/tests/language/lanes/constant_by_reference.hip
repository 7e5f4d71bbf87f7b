// expect: [1, 0, 3, 2, 4, 4, 4, 4]
template <int N> struct Tile { static const int SIZE = 2 * N; };
class Limits {
public:
    const static int MOST = 9;
};
const int Limits::MOST;
__device__ const int& least(const int& a, const int& b) { return a < b ? a : b; }
struct Shape { __device__ virtual int partner() const = 0; };
struct Square : Shape { __device__ int partner() const override { return 1; } };
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const Shape& shape = Square();
    out[t] = __shfl_xor(least(least(t, Tile<2>::SIZE), Limits::MOST), shape.partner());
}
