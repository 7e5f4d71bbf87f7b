// What the GPU's builtins share.
#pragma GCC system_header

namespace __hipcpu {
#ifdef __GFX9__
constexpr bool is_cdna = true;
#else
constexpr bool is_cdna = false;
#endif

// An instance leaves a symbol with the target's name, by which another target refuses the code.
template <class> void depend_on_target() { __attribute__((used, retain)) static const char __HIPCPU_TARGET_MARK = 0; }

// The types of the builtins' operands.
template <class T, int Length> struct VectorOf { typedef T type __attribute__((vector_size(Length * sizeof(T)))); };
template <class T> struct VectorOf<T, 1> { typedef T type; };
template <class T, int Length> using Vector = typename VectorOf<T, Length>::type;
}  // namespace __hipcpu
