/* Lets a library return from a fault that would otherwise end the run. */
#pragma once

#include <setjmp.h>

typedef struct {
    jmp_buf place;
    int team_level; /* no jump may leave a parallel region */
    char message[1024];
} YlCatcher;

/* Until the next call, yl_abort on this thread jumps to the catcher's place. NULL ends that. */
void yl_catch(YlCatcher *catcher);
