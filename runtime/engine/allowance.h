/* What Linux allows this process. Each is infinite where there is no limit, or none is known. */
#pragma once

/* Bytes that are left on the node and in the control group, for all of their processes. */
double yl_shared_memory_left(void);
/* Bytes that are left under `ulimit -v` and `ulimit -d`. */
double yl_own_memory_left(void);
double yl_resident_bytes(void);
/* The cores' worth of time that a container grants, which no affinity mask shows. */
double yl_core_quota(void);
