__device__ int launches = 10;
__constant__ int weights[4] = {1, 2, 3, 4};

extern "C" __global__ void weigh(int* values) {
    values[threadIdx.x] *= weights[threadIdx.x];
    if (threadIdx.x == 0) ++launches;
}

namespace outer {
template <class T, int Factor> __device__ __forceinline__ T times(T value) { return value * Factor; }

template <class T, int Factor = 2>
__global__ void __launch_bounds__(32 * Factor) scale(T* values) {
    values[threadIdx.x] = times<T, Factor>(values[threadIdx.x]);
}

template <> __global__ void scale<short, 2>(short* values) { values[threadIdx.x] = -1; }

__global__ void overloaded(int* out) { *out = 1; }
__global__ void overloaded(float* out) { *out = 2; }
}  // namespace outer

template __global__ void outer::scale<long long, 5>(long long*);

struct Affine {
    double factor;
    int offset, step;
    __device__ double operator()(double x) const { return factor * x + offset; }
};

__device__ __noinline__ int triangle(int n) { return n * (n + 1) / 2; }

extern "C" {
__global__ void by_value(char sign, Affine map, short count, double* __restrict__ out);

__global__ void by_value(char sign, Affine map, short count, double* __restrict__ out) {
    const auto term = [&](int i) { return sign * map(triangle(i) * map.step); };
    for (int i = 0; i < count; ++i) out[i] = term(i);
}
}

extern "C" __global__ void greet(int* values) {
    if (threadIdx.x == 1) printf("%s %d %.2f %llx\n", "__global__ {", values[0], 1.5, 1ull << 40);
}
