/* The vectors that kernels compute on: N lanes, or 2N where nothing is wider than a float. N is 4,
 * or 8 with AVX-512, and changes no result. A mask has all of a lane's bits set or none. Every
 * function is inlined, so -Wpsabi can be off. */
#pragma once

#include "x86.h"

#include <math.h>

#define YL_INLINE static inline __attribute__((always_inline))

enum { YL_LANES_N = YL_VECTOR_BYTES / 8, YL_LANES_2N = YL_VECTOR_BYTES / 4 };

/* Runs a row's aligned vectors: first those that it fills, then the one or two at its ends. Those
 * load a little beyond the row, which all storage allows, and store only its own lanes. */
#define YL_VECTORS(i, lanes, lo, hi)                                                               \
    _Pragma("GCC unroll 2") for (int yl_is_end = 0; yl_is_end < 2;                                 \
                                 yl_is_end++) for (long yl_lo = (lo), yl_hi = (hi),                \
                                                   yl_head = yl_lo & -YL_LANES_##lanes,            \
                                                   yl_tail = yl_hi & -YL_LANES_##lanes,            \
                                                   i = !yl_is_end                                  \
                                                           ? (yl_lo + YL_LANES_##lanes - 1) &      \
                                                                 -YL_LANES_##lanes                 \
                                                       : yl_head < yl_lo ? yl_head                 \
                                                                         : yl_tail;                \
                                                   i < (yl_is_end ? yl_hi : yl_tail);              \
                                                   i = yl_is_end && i < yl_tail                    \
                                                           ? yl_tail                               \
                                                           : i + YL_LANES_##lanes)

#define YL_PREFETCH(row, lanes, i)                                                                 \
    if (!yl_is_end && (row))                                                                       \
    __builtin_prefetch((row) + (YL_VECTOR_BYTES / YL_LANES_##lanes) * ((i) - yl_lo), 0, 2)

/* Runs several rows of a recurrence at once, a lane each. Spare lanes repeat the last row. */
#define YL_LINES(i, lanes, lo, hi)                                                                 \
    for (long yl_is_end = 1, yl_lo = (lo), yl_hi = (hi), i = yl_lo; i < yl_hi;                     \
         i += YL_LANES_##lanes)

/* For elements that are not next to each other. */
#define YL_IN_LANE(lane, i, ...)                                                                   \
    ({                                                                                             \
        const long yl_at = (i) + (lane);                                                           \
        const long i = !yl_is_end      ? yl_at                                                     \
                       : yl_at < yl_lo ? yl_lo                                                     \
                       : yl_at < yl_hi ? yl_at                                                     \
                                       : yl_hi - 1;                                                \
        __VA_ARGS__;                                                                               \
    })
#define YL_EACH_OF_4(make, ...)                                                                    \
    make(0, __VA_ARGS__), make(1, __VA_ARGS__), make(2, __VA_ARGS__), make(3, __VA_ARGS__)
#define YL_EACH_OF_8(make, ...)                                                                    \
    YL_EACH_OF_4(make, __VA_ARGS__), make(4, __VA_ARGS__), make(5, __VA_ARGS__),                   \
        make(6, __VA_ARGS__), make(7, __VA_ARGS__)
#define YL_EACH_OF_16(make, ...)                                                                   \
    YL_EACH_OF_8(make, __VA_ARGS__), make(8, __VA_ARGS__), make(9, __VA_ARGS__),                   \
        make(10, __VA_ARGS__), make(11, __VA_ARGS__), make(12, __VA_ARGS__),                       \
        make(13, __VA_ARGS__), make(14, __VA_ARGS__), make(15, __VA_ARGS__)
#if YL_VECTOR_BYTES == 64
#define YL_EACH_OF_N YL_EACH_OF_8
#define YL_EACH_OF_2N YL_EACH_OF_16
#else
#define YL_EACH_OF_N YL_EACH_OF_4
#define YL_EACH_OF_2N YL_EACH_OF_8
#endif
#define YL_PICK(vector, lanes, i, ...)                                                             \
    ((yl_##vector){YL_EACH_OF_##lanes(YL_IN_LANE, i, __VA_ARGS__)})
#define YL_PUT_LANE(lane, i, element) YL_IN_LANE(lane, i, element = yl_value[lane])
#define YL_PLACE(vector, lanes, i, element, ...)                                                   \
    ({                                                                                             \
        const yl_##vector yl_value = __VA_ARGS__;                                                  \
        YL_EACH_OF_##lanes(YL_PUT_LANE, i, element);                                               \
    })

#define YL_STORE(vector, view, element, i, ...)                                                    \
    yl_store_##vector(&(element), __VA_ARGS__, yl_is_end, (view).is_private, i, yl_lo, yl_hi)
#define YL_SAVE(vector, view, element, i, ...)                                                     \
    ({                                                                                             \
        const yl_##vector yl_saved = __VA_ARGS__;                                                  \
        if ((view).is_streamed)                                                                    \
            YL_STREAM(vector, element, yl_saved);                                                  \
        else                                                                                       \
            YL_STORE(vector, view, element, i, yl_saved);                                          \
    })
#define YL_LOAD(vector, element) (*(const yl_unaligned_##vector *)&(element))
#define YL_SPREAD(vector, ...) ((__VA_ARGS__) - (yl_##vector){0})
#define YL_CONVERT(vector, ...) __builtin_convertvector(__VA_ARGS__, yl_##vector)
#define YL_LANE_OF(lane, vector) (vector)[lane]
/* The same from four bytes a lane to eight, which gcc would convert in halves. */
#define YL_WIDEN(vector, ...)                                                                      \
    ({                                                                                             \
        const __auto_type yl_narrow = __VA_ARGS__;                                                 \
        (yl_##vector){YL_EACH_OF_N(YL_LANE_OF, yl_narrow)};                                        \
    })
#define YL_PLUS(lane, i) (lane) + (i)
#define YL_COUNT(vector, lanes, i) ((yl_##vector){YL_EACH_OF_##lanes(YL_PLUS, 0)} + (i))

/* What lies halfway between two vectors of a row, `gap` elements apart. A load would often
 * straddle two cache lines. */
#define YL_HALFWAY(lane, half) ((lane) & (half) ? YL_LANES_N + (lane) - (half) : (lane) + (half))
#define YL_BETWEEN(a, b, gap) __builtin_shufflevector(a, b, YL_EACH_OF_N(YL_HALFWAY, (gap) / 2))

/* For what C has no vector operator. The compiler vectorises the loop where it can. */
#define YL_BY_LANE(vector, ...)                                                                    \
    ({                                                                                             \
        yl_##vector yl_result;                                                                     \
        _Pragma("omp simd") for (unsigned lane = 0; lane < sizeof yl_result / sizeof yl_result[0]; \
                                 lane++) yl_result[lane] = __VA_ARGS__;                            \
        yl_result;                                                                                 \
    })

#define YL_VECTOR_TYPE(vector, type, lanes)                                                        \
    typedef type yl_##vector __attribute__((vector_size((lanes) * sizeof(type))));                 \
    typedef yl_##vector yl_unaligned_##vector __attribute__((aligned(sizeof(type))));

/* Each vector, with its element, its lanes, and the mask and the reals of its size. */
#define YL_EACH_VECTOR(make)                                                                       \
    make(doubleN, double, N, longN, doubleN) make(longN, long, N, longN, doubleN)                  \
        make(ulongN, unsigned long, N, longN, doubleN) make(floatN, float, N, intN, floatN)        \
            make(intN, int, N, intN, floatN) make(uintN, unsigned, N, intN, floatN)                \
                make(float2N, float, 2N, int2N, float2N) make(int2N, int, 2N, int2N, float2N)      \
                    make(uint2N, unsigned, 2N, int2N, float2N)

#define YL_DECLARE(vector, type, lanes, mask, real) YL_VECTOR_TYPE(vector, type, YL_LANES_##lanes)
YL_EACH_VECTOR(YL_DECLARE)

#ifdef YL_X86
/* gcc would load an element again at each use, and divide twice for a select with zero. */
#define YL_ONCE(vector, ...)                                                                       \
    ({                                                                                             \
        yl_##vector yl_once = __VA_ARGS__;                                                         \
        __asm__("" : "+v"(yl_once));                                                               \
        yl_once;                                                                                   \
    })
#define YL_STREAM(vector, element, value)                                                          \
    __asm__("vmovntps %1, %0" : "=m"(*(yl_##vector *)&(element)) : "v"(value))
#define YL_FMA(vector, function) YL_FMA_##vector(a, b, c)
#else
#define YL_ONCE(vector, ...) (__VA_ARGS__)
#define YL_STREAM(vector, element, value) *(yl_##vector *)&(element) = (value)
#define YL_FMA(vector, function) YL_BY_LANE(vector, function(a[lane], b[lane], c[lane]))
#define YL_STORE_SOME(real, to, own, value)                                                        \
    for (unsigned lane = 0; lane < sizeof(own) / sizeof(own)[0]; lane++)                           \
        if ((own)[lane])                                                                           \
    (to)[lane] = (value)[lane]
#endif

#define YL_LOAD_ONCE(vector, element) YL_ONCE(vector, YL_LOAD(vector, element))

#ifdef YL_BLEND
#define YL_IS_ZERO(vector) (__builtin_constant_p((vector)[0]) && (vector)[0] == 0)
#define YL_TRY_BLEND(chosen, a, b)                                                                 \
    if (!YL_IS_ZERO(a) && !YL_IS_ZERO(b)) {                                                        \
        YL_BLEND(chosen, a, b);                                                                    \
        return b;                                                                                  \
    }
#else
#define YL_TRY_BLEND(chosen, a, b)
#endif

#define YL_DEFINE_SELECT(vector, type, lanes, mask, real)                                          \
    YL_INLINE yl_##vector yl_select_##vector(yl_##mask chosen, yl_##vector a, yl_##vector b)       \
    {                                                                                              \
        YL_TRY_BLEND(chosen, a, b)                                                                 \
        if (__builtin_constant_p(a[0]))                                                            \
            b = YL_ONCE(vector, b);                                                                \
        return (yl_##vector)((chosen & (yl_##mask)a) | (~chosen & (yl_##mask)b));                  \
    }
YL_EACH_VECTOR(YL_DEFINE_SELECT)

/* The lanes of the vector at `i` that lie from `lo` up to `hi`; and a store of those at an end. */
#if YL_VECTOR_BYTES == 64
YL_INLINE unsigned yl_within(long lanes, long i, long lo, long hi)
{
    return -1U << (lo > i ? lo - i : 0) & ~(-1U << (hi - i < lanes ? hi - i : lanes));
}
#define YL_STORE_END(vector, lanes, mask, real)                                                    \
    (void)is_private;                                                                              \
    YL_STORE_BITS_##real((void *)to, (yl_##real)value,                                             \
                         i < (hi & -(lanes)) ? yl_within(lanes, lo & -(lanes), lo, hi)             \
                                             : yl_within(lanes, hi & -(lanes), lo, hi))
#else
YL_INLINE yl_longN yl_within_longN(long i, long lo, long hi)
{
    return (YL_COUNT(longN, N, i) >= lo) & (YL_COUNT(longN, N, i) < hi);
}
#define YL_DEFINE_WITHIN(mask, lanes)                                                              \
    YL_INLINE yl_##mask yl_within_##mask(long i, long lo, long hi)                                 \
    {                                                                                              \
        return (YL_COUNT(mask, lanes, 0) >= (int)(lo > i ? lo - i : 0)) &                          \
               (YL_COUNT(mask, lanes, 0) <                                                         \
                (int)(hi - i < YL_LANES_##lanes ? hi - i : YL_LANES_##lanes));                     \
    }
YL_DEFINE_WITHIN(intN, N)
YL_DEFINE_WITHIN(int2N, 2N)
/* AVX2's masked store can be slow, so a private row's other lanes are written back. */
#define YL_STORE_END(vector, lanes, mask, real)                                                    \
    const yl_##mask head = yl_within_##mask(lo & -(lanes), lo, hi);                                \
    const yl_##mask tail = yl_within_##mask(hi & -(lanes), lo, hi);                                \
    const yl_##mask own = i < (hi & -(lanes)) ? head : tail;                                       \
    if (__builtin_expect(is_private, 1))                                                           \
        *(yl_unaligned_##vector *)to = yl_select_##vector(own, value, YL_LOAD(vector, *to));       \
    else                                                                                           \
        YL_STORE_SOME(real, to, own, value)
#endif

#define YL_DEFINE_STORE(vector, type, lanes, mask, real)                                           \
    YL_INLINE void yl_store_##vector(type to[], yl_##vector value, int is_end, int is_private,     \
                                     long i, long lo, long hi)                                     \
    {                                                                                              \
        if (!is_end) {                                                                             \
            *(yl_unaligned_##vector *)to = value;                                                  \
            return;                                                                                \
        }                                                                                          \
        YL_STORE_END(vector, YL_LANES_##lanes, mask, real);                                        \
    }
YL_EACH_VECTOR(YL_DEFINE_STORE)

#define YL_DEFINE_FMA(vector, function)                                                            \
    YL_INLINE yl_##vector yl_fma_##vector(yl_##vector a, yl_##vector b, yl_##vector c)             \
    {                                                                                              \
        return YL_FMA(vector, function);                                                           \
    }
YL_DEFINE_FMA(doubleN, fma)
YL_DEFINE_FMA(floatN, fmaf)
YL_DEFINE_FMA(float2N, fmaf)

/* A quotient by what is the same along a row. One correction of the product with the reciprocal
 * rounds as a division does (Markstein), unless the remainder underflows. Where the correction is
 * zero or NaN, the product already has the right sign or infinity. */
#ifdef YL_X86
#define YL_DEFINE_QUOTIENT(vector, type, least)                                                    \
    YL_INLINE yl_##vector yl_quotient_##vector(yl_##vector a, type b)                              \
    {                                                                                              \
        const type inverse = 1 / b, size = b < 0 ? -b : b;                                         \
        if (__builtin_expect(!((size >= (least)) & (size <= 1 / (least))), 0))                     \
            return a / b;                                                                          \
        const yl_##vector near = a * inverse;                                                      \
        const yl_##vector rest = yl_fma_##vector(-near, YL_SPREAD(vector, b), a);                  \
        const yl_##vector exact = yl_fma_##vector(rest, YL_SPREAD(vector, inverse), near);         \
        return YL_IF_DIFFERENT(vector, exact, near);                                               \
    }
#else
#define YL_DEFINE_QUOTIENT(vector, type, least)                                                    \
    YL_INLINE yl_##vector yl_quotient_##vector(yl_##vector a, type b)                              \
    {                                                                                              \
        return a / b;                                                                              \
    }
#endif
YL_DEFINE_QUOTIENT(doubleN, double, 0x1p-1000)
YL_DEFINE_QUOTIENT(floatN, float, 0x1p-120F)
YL_DEFINE_QUOTIENT(float2N, float, 0x1p-120F)
