#include "memory.h"

#include "yaolayout/kernel.h"

#include <stdlib.h>

void yl_tape_grow(YlTape *tape, size_t bytes)
{
    RESERVE(tape->bytes, tape->capacity, tape->used + bytes + 1024);
}

void yl_tape_free(YlTape *tape)
{
    free(tape->bytes);
    *tape = (YlTape){0};
}

void yl_push_field(YlTape *tape, YlField *field)
{
    YlField *kept = field ? yl_field_share(field) : NULL;
    yl_push(tape, (void *)&kept, sizeof(YlField *));
}

void yl_pop_field(YlEngine *engine, YlTape *tape, YlField **field)
{
    yl_field_release(engine, *field);
    yl_pop(tape, (void *)field, sizeof(YlField *));
}

void yl_tape_release(YlEngine *engine, YlTape *tape)
{
    YlField *field = NULL;
    while (tape->used)
        yl_pop_field(engine, tape, &field);
    yl_field_release(engine, field);
    yl_tape_free(tape);
}
