// hip/hip_complex.h. Like AMD's, the quotient and the magnitude are not scaled against overflow.

#define __HIPCPU_COMPLEX(Z, T, f)                                                                  \
    typedef T##2 Z;                                                                                \
    inline Z make_##Z(T real, T imaginary) { return {real, imaginary}; }                           \
    inline T hipCreal##f(Z z) { return z.x; }                                                      \
    inline T hipCimag##f(Z z) { return z.y; }                                                      \
    inline Z hipConj##f(Z z) { return {z.x, -z.y}; }                                               \
    inline T hipCsqabs##f(Z z) { return z.x * z.x + z.y * z.y; }                                   \
    inline T hipCabs##f(Z z) { return sqrt(hipCsqabs##f(z)); }                                     \
    inline Z hipCadd##f(Z a, Z b) { return a + b; }                                                \
    inline Z hipCsub##f(Z a, Z b) { return a - b; }                                                \
    inline Z hipCmul##f(Z a, Z b) { return {a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y}; }       \
    inline Z hipCdiv##f(Z a, Z b) { return hipCmul##f(a, hipConj##f(b)) / hipCsqabs##f(b); }       \
    inline Z hipCfma##f(Z a, Z b, Z c) { return {a.x * b.x + c.x - a.y * b.y, a.y * b.x + c.y + a.x * b.y}; }
__HIPCPU_COMPLEX(hipFloatComplex, float, f)
__HIPCPU_COMPLEX(hipDoubleComplex, double, )

typedef hipFloatComplex hipComplex;
inline hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
inline hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) { return hipFloatComplex(z); }
inline hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return hipDoubleComplex(z); }
