/* A YAO project's `main`: runs a script, or else the job that the arguments name. */
#pragma once

#include "yaolayout/model.h"
#include "yaolayout/yao.h"

typedef struct {
    const YlModel *jobs, *step, *point;
} YlYaoModels;

int yl_yao_main(int argc, char **argv, const YlYaoProject *project, YlYaoModels models);
