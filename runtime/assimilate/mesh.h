/* Finding points on a curvilinear grid. */
#pragma once

#include "jobs/variable.h"

typedef struct YlMesh YlMesh;

/* Both variables have the same two dimensions. It lasts as long as the session. */
YlMesh *yl_mesh_new(YlSession *session, const YlVariable *latitudes, const YlVariable *longitudes);
/* The point's fractional indices; false if no cell holds it. */
bool yl_mesh_find(const YlMesh *mesh, double latitude, double longitude, double indices[2]);
