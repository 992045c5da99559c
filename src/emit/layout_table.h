/* A scheme as the C tables that the engine and the start-up choice of grids read. */
#pragma once

#include "layout/plan.h"

/* A whole C file that defines `const YlLayout yl_layout`; it belongs in DIR/layout.c. With
 * `is_fixed`, the scheme's own grids are used on its rank count. */
const char *layout_table_text(const Plan *plan, const Scheme *scheme, bool is_fixed);
