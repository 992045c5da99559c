/* What generated code calls. Every rank makes the same calls, in the same order. */
#pragma once

#include "yaolayout/engine.h"

#include <stdlib.h>
#include <string.h>

/* Rows that other kernels will soon read from main memory. A loop with much to do prefetches one
 * of them beside each of its own. */
typedef struct YlAhead {
    const char *row;
    long stride, count;
    const struct YlAhead *more;
} YlAhead;

static inline const char *yl_row_ahead(YlAhead *ahead)
{
    if (ahead && !ahead->count && ahead->more)
        *ahead = *ahead->more;
    if (!ahead || !ahead->count)
        return NULL;
    ahead->count--;
    const char *row = ahead->row;
    ahead->row += ahead->stride;
    return row;
}

/* Where an array's elements are. A mask folds a dimension into a rolling buffer; the last
 * dimension is contiguous and has none. A vector's bytes before and after any row may be read. */
typedef struct {
    void *data;
    long origin;
    long strides[YL_MAX_RANK - 1], masks[YL_MAX_RANK - 1];
    bool is_private; /* its rows are padded, and no other thread or message writes them meanwhile */
    bool is_streamed; /* whole vectors may be stored, and should bypass the caches */
    YlAhead *ahead;   /* only in a kernel's first view, and may be NULL */
} YlView;

/* What subscript `index` of dimension `d` adds to a view's origin. */
#define YL_STEP(view, d, index) (((index) & (view).masks[d]) * (view).strides[d])

typedef enum { YL_ALONG, YL_FIXED, YL_ANY } YlSubscriptKind;

/* (scale * (the index of `loop`) + a base given at launch + each offset from low to high),
 * divided by `divisor` and rounded down. */
typedef struct {
    YlSubscriptKind kind;
    int loop, scale, low, high, divisor;
} YlSubscript;

typedef enum {
    YL_READ,    /* the array as it was before the kernel */
    YL_CARRIED, /* what earlier iterations wrote */
    YL_WRITE,
    YL_DEFINE, /* writes a new array on the kernel's iterations, zero elsewhere */
    YL_HOME,   /* not touched: this element's owner runs the iteration */
} YlPortMode;

typedef struct {
    YlPortMode mode;
    int array; /* in the layout */
    YlSubscript subscripts[YL_MAX_RANK];
    YlType type;         /* of YL_DEFINE */
    bool can_stream;     /* the body heeds the view's is_streamed */
    unsigned ignored_by; /* a bit for each of the first ports, if it writes without this read */
} YlPort;

typedef enum { YL_PARALLEL, YL_REDUCTION, YL_SERIAL } YlLoopKind;

typedef struct {
    YlLoopKind kind;
    int step;
    bool is_descending;
    bool is_whole;      /* never split between ranks */
    bool is_positional; /* the body uses the index other than as a subscript */
} YlLoop;

/* Runs the iterations in `box`, which starts on a step and is not empty; one view a port. With
 * three loops or more, no view folds over within the box along the last but one.
 */
typedef void YlKernelBody(const YlBox *box, const YlView *views, const void *scalars);

/* What one iteration does, for the estimator. In vectors of floats it counts half. */
typedef struct {
    double operations, divides, calls, accesses;
    double emulations; /* more operations, on a processor without AVX-512 */
    double picks;      /* accesses that fill a vector lane by lane */
    double shifts;     /* loads of a vector that is not aligned */
    double lone_calls; /* of libm, which takes a lane at a time */
    double sums;
    double carried_operations; /* that it waits for, in a recurrence along the inner loop */
    double stalls;             /* likewise for its own results, with a usual number in flight */
    int registers;             /* the most values that it holds at once */
    int lanes, rows;           /* that 32 bytes hold along the inner loop, or across it; or 0 */
    bool is_scalar;
} YlWork;

typedef struct {
    YlKernelBody *body;
    int phase;
    size_t scalar_bytes;
    int loop_count;
    YlLoop loops[YL_MAX_RANK];
    int port_count;
    const YlPort *ports; /* writes first */
    YlWork work;
} YlKernel;

typedef struct {
    YlField **field;
    long bases[YL_MAX_RANK];
    long periods[YL_MAX_RANK]; /* 0 unless the subscript wraps around */
} YlArgument;

/* Queues the kernel, and gives the holders of what it writes their new fields at once. */
void yl_launch(YlEngine *engine, const YlKernel *kernel, const YlBox *box,
               const YlArgument *arguments, const void *scalars);
/* A pass of a serial loop is over: a good place to run what is queued. */
void yl_end_pass(YlEngine *engine);

/* Each of these releases what `*field` held. */
void yl_declare(YlEngine *engine, YlField **field, int array, YlType type, int rank,
                const long *extents);
void yl_declare_like(YlEngine *engine, YlField **field, const YlField *model);
void yl_clear(YlEngine *engine, YlField **field);                  /* all zero, in no memory */
void yl_assign(YlEngine *engine, YlField **field, YlField *value); /* takes over `value` */
void yl_swap(YlField **a, YlField **b);

/* Collective. Copies one element to `out` on every rank. */
void yl_element(YlEngine *engine, YlField *field, const long *index, void *out);

/* The first two define `*values`; YL_TAKE leaves zeros behind, and gives a repeated element to the
 * last iteration that names it. The other two apply `*values` in the iterations' order, but that
 * many terms for a short array are summed as yl_sum does. */
typedef enum { YL_GATHER, YL_TAKE, YL_ADD, YL_STORE } YlIndirectMode;

/* Collective. `where` holds, for each iteration, 1 + a row-major offset into the array, or 0. */
void yl_indirect(YlEngine *engine, YlIndirectMode mode, YlField **array, YlField **values,
                 YlField *where);

/* Adds every element of `terms`, which are doubles, to running sum number `sum`. */
void yl_sum(YlEngine *engine, int sum, YlField *terms);
/* Collective. Rounds that sum and starts it afresh. The order of the terms does not matter. */
double yl_total(YlEngine *engine, int sum);
/* Collective. If the greatest (`sign` 1) or least (-1) of `terms` beats `*best`, returns true
 * with it there and its first place in `position`. NaN never wins. It may clear the terms. */
bool yl_extreme(YlEngine *engine, YlField **terms, int sign, double *best, long *position);

/* Collective. Gives every rank a contiguous copy of a whole array. */
typedef struct {
    void *data;
    long starts[YL_MAX_RANK], extents[YL_MAX_RANK], strides[YL_MAX_RANK];
    size_t bytes;
    void *storage;  /* of a slab that is a copy */
    YlField *field; /* of one that is not */
} YlWhole;

/* NULL if the element is not there. The dimensions whose bits are in `safe` need no check. */
static inline __attribute__((always_inline)) void *
yl_whole_at(const YlWhole *whole, long bytes, unsigned safe, int rank, const long *index)
{
    long row = 0, last = rank - 1, place = index[last] - whole->starts[last];
    bool is_inside = true;
#pragma GCC unroll 8
    for (int d = 0; d < rank; d++) {
        unsigned long at = index[d] - whole->starts[d];
        is_inside &= (safe >> d & 1) | (at < (unsigned long)whole->extents[d]);
        row += d < last ? (long)at * whole->strides[d] : 0;
    }
    if (__builtin_expect(!is_inside, 0))
        return NULL;
    char *element = (char *)whole->data + row * bytes + place * bytes;
    if (!element)
        __builtin_unreachable();
    return element;
}

/* A read that a condition guards may be made early, so one out of bounds finds a zero. */
#define YL_AT(type, whole, safe, ...)                                                              \
    (*((type *)yl_whole_at(&(whole), sizeof(type), safe,                                           \
                           sizeof((long[]){__VA_ARGS__}) / sizeof(long), (long[]){__VA_ARGS__})    \
           ?: &(type){0}))

YlWhole yl_whole_begin(YlEngine *engine, YlField *field);
/* The same, for the host alone to read. */
YlWhole yl_whole_on_host(YlEngine *engine, YlField *field);
/* Frees the copy; first, unless `written` is NULL, makes it that array's value. */
void yl_whole_end(YlEngine *engine, YlWhole *whole, YlField **written);

bool yl_is_host(const YlEngine *engine);
/* Collective. Gives every rank the host's bytes. */
void yl_from_host(YlEngine *engine, void *data, size_t bytes);
/* The same for a message, which may be NULL. */
const char *yl_failure_from_host(YlEngine *engine, const char *failure);

/* What the forward sweep leaves for the reverse one. Zero is an empty tape. */
typedef struct {
    char *bytes;
    size_t used, capacity;
    bool is_off;        /* pushes are ignored */
    double field_bytes; /* a rank's share of all that was ever pushed, alike on every rank */
} YlTape;

void yl_tape_grow(YlTape *tape, size_t bytes);
/* For a tape that holds nothing but fields. */
void yl_tape_shorten(YlEngine *engine, YlTape *tape, size_t used);
void yl_tape_release(YlEngine *engine, YlTape *tape);

static inline void yl_tape_free(YlTape *tape)
{
    free(tape->bytes);
    *tape = (YlTape){0};
}

static inline void yl_push(YlTape *tape, const void *value, size_t bytes)
{
    if (tape->is_off)
        return;
    if (__builtin_expect(tape->used + bytes > tape->capacity, 0)) {
        YlTape grown = *tape; /* so that a loop's own tape can stay in registers */
        yl_tape_grow(&grown, bytes);
        *tape = grown;
    }
    memcpy(tape->bytes + tape->used, value, bytes);
    tape->used += bytes;
}

static inline void yl_pop(YlTape *tape, void *value, size_t bytes)
{
    tape->used -= bytes;
    memcpy(value, tape->bytes + tape->used, bytes);
}

void yl_push_field(YlEngine *engine, YlTape *tape, YlField *field);
void yl_pop_field(YlEngine *engine, YlTape *tape, YlField **field);

/* Plain functions of each type, so that nested uses neither grow nor capture each other's names. */
#define YL_EXTREMES(type, name)                                                                    \
    static inline type yl_min_##name(type a, type b)                                               \
    {                                                                                              \
        return b < a ? b : a;                                                                      \
    }                                                                                              \
    static inline type yl_max_##name(type a, type b)                                               \
    {                                                                                              \
        return b > a ? b : a;                                                                      \
    }
YL_EXTREMES(int, int)
YL_EXTREMES(long, long)
YL_EXTREMES(unsigned, unsigned)
YL_EXTREMES(unsigned long, ulong)
YL_EXTREMES(float, float)
YL_EXTREMES(double, double)

/* As fmin and fmax, in a form that vectorises. */
#define YL_NUMBER_EXTREMES(type, suffix)                                                           \
    static inline type yl_fmin##suffix(type a, type b)                                             \
    {                                                                                              \
        return a != a ? b : yl_min_##type(a, b);                                                   \
    }                                                                                              \
    static inline type yl_fmax##suffix(type a, type b)                                             \
    {                                                                                              \
        return a != a ? b : yl_max_##type(a, b);                                                   \
    }
YL_NUMBER_EXTREMES(float, f)
YL_NUMBER_EXTREMES(double, )

static inline long yl_wrap(long index, long period)
{
    long remainder = period ? index % period : 0;
    return remainder < 0 ? remainder + period : remainder;
}

/* Kernels evaluate both sides of a branch, so their integer division must not trap. */
#define yl_divide(a, b) ((b) == 0 ? 0 : (b) + 1 == 0 && (b) < 1 ? 0 - (a) : (a) / (b))
#define yl_remainder(a, b) ((b) == 0 || ((b) + 1 == 0 && (b) < 1) ? 0 : (a) % (b))

double yl_digamma(double x);
#define yl_digammaf(x) ((float)yl_digamma(x))
