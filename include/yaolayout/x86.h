/* The instructions that C's vector operators lack, for yaolayout/vectors.h. Including immintrin.h
 * would take longer than compiling most kernels. */
#pragma once

/* Joins a name to what follows it for a kind of vector. */
#define YL_NAMED(name, real) YL_JOIN(name, YL_SUFFIX_##real)
#define YL_JOIN(name, suffix) YL_PASTE(name, suffix)
#define YL_PASTE(name, suffix) name##suffix

#if defined(__AVX512VL__) && defined(__AVX512DQ__) && defined(__FMA__) &&                          \
    __has_builtin(__builtin_ia32_vfmaddpd512_mask)

#define YL_X86
#define YL_VECTOR_BYTES 64
#define YL_FMA_doubleN(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4)
#define YL_FMA_floatN __builtin_ia32_vfmaddps256
#define YL_FMA_float2N(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)
#define YL_STORE_BITS_doubleN __builtin_ia32_storeupd512_mask
#define YL_STORE_BITS_floatN __builtin_ia32_storeups256_mask
#define YL_STORE_BITS_float2N __builtin_ia32_storeups512_mask
#define YL_SUFFIX_doubleN "pd"
#define YL_SUFFIX_floatN "ps"
#define YL_SUFFIX_float2N "ps"
/* `a` where the two differ and neither is NaN, and else `b`. */
#define YL_IF_DIFFERENT(real, a, b)                                                                \
    ({                                                                                             \
        yl_##real yl_chosen = b;                                                                   \
        unsigned short yl_differ;                                                                  \
        __asm__("vcmp" YL_SUFFIX_##real " $12, %0, %2, %1\n\t"                                     \
                                        "vmova" YL_SUFFIX_##real " %2, %0%{%1%}"                   \
                : "+v"(yl_chosen), "=&Yk"(yl_differ)                                               \
                : "v"(a));                                                                         \
        yl_chosen;                                                                                 \
    })

#elif defined(__AVX2__) && defined(__FMA__) && __has_builtin(__builtin_ia32_vfmaddpd256)

#define YL_X86
#define YL_VECTOR_BYTES 32
#define YL_FMA_doubleN __builtin_ia32_vfmaddpd256
#define YL_FMA_floatN __builtin_ia32_vfmaddps
#define YL_FMA_float2N __builtin_ia32_vfmaddps256
#define YL_SUFFIX_doubleN pd256
#define YL_SUFFIX_floatN ps
#define YL_SUFFIX_float2N ps256
typedef long long yl_mask_doubleN __attribute__((vector_size(32)));
typedef int yl_mask_floatN __attribute__((vector_size(16)));
typedef int yl_mask_float2N __attribute__((vector_size(32)));
#define YL_STORE_SOME(real, to, own, value)                                                        \
    YL_NAMED(__builtin_ia32_maskstore, real)                                                       \
    ((yl_##real *)(to), (yl_mask_##real)(own), (yl_##real)(value))
#define YL_IF_DIFFERENT(real, a, b)                                                                \
    YL_NAMED(__builtin_ia32_blendv, real)(b, a, YL_NAMED(__builtin_ia32_cmp, real)(a, b, 12))
/* gcc would take three operations in a row. */
#define YL_BLEND(chosen, a, b)                                                                     \
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(b) : "x"(b), "xm"(a), "x"(chosen))

#else
#define YL_VECTOR_BYTES 32
#endif
