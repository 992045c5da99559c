/* The arithmetic of one iteration. */
#pragma once

#include "ir/stmt.h"
#include "yaolayout/cost.h"

/* Adds the operations of `body` to the step's counts. An expression that recurs counts once. */
void count_operations(Block *body, YlStep *step);
