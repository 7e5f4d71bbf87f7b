// expect: [1, 2, 3, 4, 5, 6, 7, 8]
typedef int (*Operation)(int);
__device__ int next(int x) { return x + 1; }
__device__ int (*chosen)(int) = next;
struct List { int length; __device__ int size() const { return length; } };
inline int size(int x) { return x * 2; }
extern "C" __global__ void k(int* out) {
    const Operation operation = chosen;
    out[threadIdx.x] = operation(List{int(threadIdx.x)}.size());
}
