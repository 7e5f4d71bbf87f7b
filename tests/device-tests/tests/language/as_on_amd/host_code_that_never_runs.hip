// expect: [3, 3, 3, 3, 4, 5, 6, 7]
struct Pair { int first, second; };
Pair max(Pair a, Pair b) { return a.first > b.first ? a : b; }
auto larger(Pair a, Pair b) { return max(a, b); }
auto checked(int x) -> int { if (x < 0) throw x; return x; }
extern "C" __global__ void k(int* out) { out[threadIdx.x] = ::max((int)threadIdx.x, 3); }
