/* Maths functions that vectorise, with the same bits in every lane and in a loop's remainder.
 * libm's scalar functions differ from any vector library's; SLEEF's `finz` forms agree with each
 * other. The vector forms get the names that `omp declare simd` makes the compiler call. */
#pragma once

#include <math.h>

#if defined(__AVX2__) && defined(__FMA__)
#include <sleef.h>

#define YL_FORM(name, symbol, type, parameters, arguments, implementation)                         \
    type yl_form_##name parameters __asm__(symbol);                                                \
    __attribute__((weak)) type yl_form_##name parameters                                           \
    {                                                                                              \
        return implementation arguments;                                                           \
    }
#define YL_FORM_1(name, prefix, type, implementation)                                              \
    YL_FORM(prefix##name, "_ZGV" #prefix "v_yl_" #name, type, (type x), (x), implementation)
#define YL_FORM_2(name, prefix, type, implementation)                                              \
    YL_FORM(prefix##name, "_ZGV" #prefix "vv_yl_" #name, type, (type x, type y), (x, y),           \
            implementation)

#ifdef __AVX512F__
#define YL_WIDEST(count, name, prefix, type, implementation)                                       \
    YL_FORM_##count(name, prefix, type, implementation)
#else
#define YL_WIDEST(count, name, prefix, type, implementation)
#endif

#define YL_PARAMETERS_1(type) (type x)
#define YL_PARAMETERS_2(type) (type x, type y)
#define YL_ARGUMENTS_1 (x)
#define YL_ARGUMENTS_2 (x, y)

#define YL_SCALAR(count, name, type, implementation)                                               \
    _Pragma("omp declare simd notinbranch")                                                        \
        __attribute__((const, nothrow)) type yl_##name YL_PARAMETERS_##count(type);                \
    YL_FORM(name, "yl_scalar_" #name, type, YL_PARAMETERS_##count(type), YL_ARGUMENTS_##count,     \
            implementation)                                                                        \
    __asm__(".weak yl_" #name "\n.set yl_" #name ", yl_scalar_" #name);

#define YL_MATH_double(count, name, ulps)                                                          \
    YL_SCALAR(count, name, double, Sleef_finz_##name##d1_##ulps##purecfma)                         \
    YL_FORM_##count(name, bN2, __m128d, Sleef_finz_##name##d2_##ulps##avx2128)                     \
        YL_FORM_##count(name, cN4, __m256d, Sleef_finz_##name##d4_##ulps##avx2)                    \
            YL_FORM_##count(name, dN4, __m256d, Sleef_finz_##name##d4_##ulps##avx2)                \
                YL_WIDEST(count, name, eN8, __m512d, Sleef_finz_##name##d8_##ulps##avx512f)
#define YL_MATH_float(count, name, ulps)                                                           \
    YL_SCALAR(count, name##f, float, Sleef_finz_##name##f1_##ulps##purecfma)                       \
    YL_FORM_##count(name##f, bN4, __m128, Sleef_finz_##name##f4_##ulps##avx2128)                   \
        YL_FORM_##count(name##f, cN8, __m256, Sleef_finz_##name##f8_##ulps##avx2)                  \
            YL_FORM_##count(name##f, dN8, __m256, Sleef_finz_##name##f8_##ulps##avx2)              \
                YL_WIDEST(count, name##f, eN16, __m512, Sleef_finz_##name##f16_##ulps##avx512f)

#else /* Other processors call libm, which is as repeatable. */

#define YL_LIBM_1(name, type)                                                                      \
    static inline type yl_##name(type x)                                                           \
    {                                                                                              \
        return name(x);                                                                            \
    }
#define YL_LIBM_2(name, type)                                                                      \
    static inline type yl_##name(type x, type y)                                                   \
    {                                                                                              \
        return name(x, y);                                                                         \
    }
#define YL_MATH_double(count, name, ulps) YL_LIBM_##count(name, double)
#define YL_MATH_float(count, name, ulps) YL_LIBM_##count(name##f, float)

#endif
