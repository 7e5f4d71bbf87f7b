// How a lane takes part in a matrix instruction. src/compiler/matrix.rs defines the builtins.

#ifdef __clang__
// It warns of each wide vector that a function takes, though no other compiler's code calls one.
#pragma clang diagnostic ignored "-Wpsabi"
#endif

namespace __hipcpu {
// Mirrors src/executor/matrix/mod.rs.
struct MatrixOperands {
    const char *name, *place;
    const void *a, *b;
    void* c;
    int modifiers[3];
};

template <class Input, int Inputs, class Output, int Outputs> struct MatrixCore {
    typedef Vector<Input, Inputs> In;
    typedef Vector<Output, Outputs> Out;

#define __HIPCPU_MULTIPLY(form, modifiers, ...)                                            \
    __HIPCPU_UNWATCHED static Out form(const char* name, const char* place, __VA_ARGS__) { \
        MatrixOperands operands = {name, place, &a, &b, &c, {__HIPCPU_LIST modifiers}};    \
        __hipcpu_meet(Matrix, (u64)&operands, 0);                                          \
        return c;                                                                          \
    }
#define __HIPCPU_LIST(...) __VA_ARGS__
    __HIPCPU_MULTIPLY(mfma, (cbsz, abid, blgp), In a, In b, Out c, int cbsz, int abid, int blgp)
    __HIPCPU_MULTIPLY(wmma, (), In a, In b, Out c)
    __HIPCPU_MULTIPLY(wmma_into_halves, (high), In a, In b, Out c, bool high)
    __HIPCPU_MULTIPLY(wmma_of_integers, (a_is_signed, b_is_signed, clamp),
                      bool a_is_signed, In a, bool b_is_signed, In b, Out c, bool clamp)
};
}  // namespace __hipcpu
