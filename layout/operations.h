/* The arithmetic of one iteration. */
#pragma once

#include "ir/kernel.h"
#include "yaolayout/kernel.h"

/* Of a STMT_KERNEL. An expression that recurs counts once, and one that is the same all along the
 * inner loop not at all. */
YlWork count_work(const Stmt *stmt);
