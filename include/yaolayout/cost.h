/* The estimator: a model's work as plain tables, and the formulas that price it on a machine.
 * The planner and every generated program compile the same source. */
#pragma once

#include "yaolayout/grid.h"

/* All doubles, so that files and calibration can treat them alike. docs/planning.md explains each.
 * Bandwidths are in bytes a second. */
struct YlMachine {
    double cores_per_node, ranks_per_node; /* the second is 0 to fill each node */
    double memory_bytes_per_node;
    double operation_seconds, divide_seconds, call_seconds, access_seconds;
    double serial_operation_seconds, sum_seconds;
    double row_seconds, launch_seconds, barrier_seconds;
    double core_cache_bytes, node_cache_bytes;
    double cache_bandwidth, memory_bandwidth, node_memory_bandwidth;
    double node_latency_seconds, node_bandwidth;
    double network_latency_seconds, network_bandwidth;
    double message_seconds, overlap;
    double compute_scale, communication_scale;
};
