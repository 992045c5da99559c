/* The parts of a layout that the user has fixed with directives. */
#pragma once

#include "layout/scheme.h"

/* The first pin that `layout` breaks on an array of that phase (0: of any), or NULL. */
const Pin *broken_pin(const SearchSpace *space, int phase, Layout layout);
G_NORETURN void refuse_pin(const SearchSpace *space, const Pin *pin);
/* A bit for each axis that a pin keeps on one rank in that stage. */
unsigned pinned_whole_axes(const SearchSpace *space, const Scheme *scheme, int stage);
