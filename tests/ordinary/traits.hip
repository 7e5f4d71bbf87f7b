// expect: [0, 1, 2, 3, 4, 5, 6, 7]
// Ahead of time these are also checked against the host's own C++ library.
#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
using namespace std;

#define SAME(expected, ...) static_assert(is_same<expected, __VA_ARGS__>::value, #__VA_ARGS__)
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
enum class Small : short {};
struct Base {};
struct Derived : Base { int a, b; };

SAME(int, decay_t<const int&>);
SAME(const char*, decay_t<const char (&)[3]>);
SAME(const int, remove_pointer_t<const int* const>);
SAME(const unsigned, make_unsigned_t<const int>);
SAME(unsigned long long, make_unsigned_t<long long>);
SAME(long, make_signed_t<unsigned long>);
SAME(unsigned char, make_unsigned_t<char>);
SAME(unsigned short, make_unsigned_t<Small>);
SAME(short, underlying_type_t<Small>);
SAME(double, common_type_t<int, float, double>);
SAME(short, common_type_t<short, const short&>);
SAME(float, conditional_t<false, int, float>);
SAME(void, add_lvalue_reference_t<void>);
SAME(int&&, decltype(std::move(declval<int&>())));
SAME(int64_t, decltype(INT64_MAX));
SAME(uint64_t, decltype(UINT64_C(1)));
HOLDS(is_same_v<make_index_sequence<5>, index_sequence<0, 1, 2, 3, 4>> && make_index_sequence<2000>::size() == 2000);
HOLDS(is_integral_v<const bool> && !is_integral_v<float> && is_floating_point_v<const double> && !is_arithmetic_v<int*>);
HOLDS(is_signed_v<float> && is_signed_v<int8_t> && is_unsigned_v<bool> && !is_unsigned_v<Small> && !is_signed_v<Base>);
HOLDS(is_pointer_v<int* const> && is_enum_v<Small> && is_scalar_v<Small> && is_array_v<int[2]> && is_function_v<int()>);
HOLDS(is_convertible_v<Derived*, Base*> && !is_convertible_v<Base*, Derived*> && is_convertible_v<void, void>);
HOLDS(is_base_of_v<Base, Derived> && is_trivially_copyable_v<Derived> && is_empty_v<Base>);
HOLDS(conjunction_v<true_type, negation<false_type>> && !conjunction_v<true_type, false_type> && !disjunction_v<>);
HOLDS(make_pair(1, 2.0) < make_pair(1, 3.0) && offsetof(Derived, b) == 4);

#define RANGE(T, low, high) HOLDS(numeric_limits<T>::min() == low && numeric_limits<T>::max() == high && T(high + 1ull) == low)
RANGE(int8_t, INT8_MIN, INT8_MAX); RANGE(uint8_t, 0, UINT8_MAX); RANGE(char, CHAR_MIN, CHAR_MAX);
RANGE(int16_t, INT16_MIN, SHRT_MAX); RANGE(uint16_t, 0, USHRT_MAX);
RANGE(int32_t, INT_MIN, INT32_MAX); RANGE(uint32_t, 0, UINT_MAX);
RANGE(int64_t, INT64_MIN, LLONG_MAX); RANGE(uint64_t, 0, ULLONG_MAX);
RANGE(long, LONG_MIN, LONG_MAX); RANGE(size_t, 0, SIZE_MAX); RANGE(ptrdiff_t, PTRDIFF_MIN, PTRDIFF_MAX);
RANGE(int_fast16_t, INT_FAST16_MIN, INT_FAST16_MAX); RANGE(uintptr_t, 0, UINTPTR_MAX);
HOLDS(numeric_limits<bool>::max() && numeric_limits<int>::digits10 == 9 && numeric_limits<uint64_t>::digits10 == 19);
HOLDS(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == 0x1p-23f && FLT_TRUE_MIN == 0x1p-149f);
HOLDS(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52 && DBL_TRUE_MIN == 0x1p-1074);
HOLDS(numeric_limits<const float>::lowest() == -FLT_MAX && numeric_limits<double>::infinity() > DBL_MAX);

struct Own {};
template <> struct std::numeric_limits<Own> { static constexpr int digits = 3; };
HOLDS(numeric_limits<Own>::digits == 3);

extern "C" __global__ void k(int* out) { out[threadIdx.x] = threadIdx.x; }
