// The built-in type `__bf16`. As on HIP 7.2, each operation on it rounds.

#ifdef __clang__
// clang++ calls these to round, and libgcc has them only from version 13. The result is in the low
// bits of a float's register: returning a `__bf16` could itself need such a call.
extern "C" {
__attribute__((weak, used)) float __truncsfbf2(float value) {
    return __builtin_bit_cast(float, (unsigned)__hipcpu::Narrow<7>(value).__x);
}
__attribute__((weak, used)) float __truncdfbf2(double value) {
    return __builtin_bit_cast(float, (unsigned)__hipcpu::Narrow<7>(value).__x);
}
}
template <> inline constexpr bool __hipcpu::is_short_float<__bf16> = true;
#else
namespace __hipcpu {
struct Brain;
template <> inline constexpr bool is_short_float<Brain> = true;

struct Brain {
    unsigned short __x;

    Brain() = default;
    template <class T, If<is_number<T> || (is_short_float<T> && !__is_class(T))> = 0>
    constexpr Brain(T value) : __x(Narrow<7>(value).__x) {}
    template <int F> Brain(Narrow<F> value) : Brain((float)value) {}
    constexpr operator float() const { return __builtin_bit_cast(float, (unsigned)__x << 16); }
    constexpr Brain operator+() const { return *this; }
    constexpr Brain operator-() const { return -(float)*this; }
};

// An integer becomes a `__bf16` first. With a float or a double, the built-in operators apply.
template <class A, class B> constexpr bool leads = __is_same(A, Brain) && (__is_same(B, Brain) || is_integer<B>);
template <class A, class B, class Result> using IfBrains = If<leads<A, B> || leads<B, A>, Result>;

#define __HIPCPU_BRAIN_OPERATOR(Result, op)                                                \
    template <class A, class B> constexpr IfBrains<A, B, Result> operator op(A a, B b) {   \
        return (float)Brain(a) op(float) Brain(b);                                         \
    }
__HIPCPU_BRAIN_OPERATOR(bool, ==) __HIPCPU_BRAIN_OPERATOR(bool, !=) __HIPCPU_BRAIN_OPERATOR(bool, <)
__HIPCPU_BRAIN_OPERATOR(bool, <=) __HIPCPU_BRAIN_OPERATOR(bool, >) __HIPCPU_BRAIN_OPERATOR(bool, >=)

#define __HIPCPU_BRAIN_ARITHMETIC(op)                                                                  \
    __HIPCPU_BRAIN_OPERATOR(Brain, op)                                                                 \
    template <class B> constexpr Brain& operator op##=(Brain& a, B b) { return a = a op b; }           \
    template <class A, class B, If<is_integer<A> && __is_same(B, Brain)> = 0>                          \
    constexpr A& operator op##=(A& a, B b) { return a = a op b; }
__HIPCPU_BRAIN_ARITHMETIC(+) __HIPCPU_BRAIN_ARITHMETIC(-) __HIPCPU_BRAIN_ARITHMETIC(*) __HIPCPU_BRAIN_ARITHMETIC(/)

#define __HIPCPU_BRAIN_STEP(op, sign)                                  \
    constexpr Brain& operator op(Brain& a) { return a sign## = 1; }    \
    constexpr Brain operator op(Brain& a, int) {                       \
        const Brain old = a;                                           \
        return op a, old;                                              \
    }
__HIPCPU_BRAIN_STEP(++, +) __HIPCPU_BRAIN_STEP(--, -)
}  // namespace __hipcpu
#define __bf16 __hipcpu::Brain
#endif
