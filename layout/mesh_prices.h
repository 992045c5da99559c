/* The estimator's costs, as a partition of a mesh weighs them. */
#pragma once

#include "layout/plan.h"
#include "yaolayout/mesh_table.h"

YlMeshPrices mesh_prices(const Plan *plan);
