/* C++: what YAO offers to a project's headers, on top of the script runner. YREAL is defined. */
#pragma once

extern "C" {
#include "yaolayout/yao.h"
}

#include <complex>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <time.h>
#include <unistd.h>

using namespace std;

static const YlYaoHeldOutput Yheld = yl_yao_hold_output();
static YlYaoShared Yshared;
static int &Yi = Yshared.point[0], &Yj = Yshared.point[1], &Yk = Yshared.point[2];
static int &YA1 = Yshared.extents[0], &YA2 = Yshared.extents[1], &YA3 = Yshared.extents[2];
static int &YTemps = Yshared.time, &YidTraj = Yshared.trajectory;
static int &YNBUPTIME = Yshared.uptime, &YNBALLTIME = Yshared.alltime;
static long &YItRun = Yshared.iteration, &YNbItRun = Yshared.iteration_count;
static double &YTotalCost = Yshared.cost;
static FILE *&Yiofp = Yshared.file;
static int YioInsertObsCtr;

extern YlYaoTrajectory YTabTraj[];
extern YlYaoModule YTabMod[];

int Yimod(const char *name)
{
    return yl_yao_find_module(Yshared.run, name);
}

int Yset_modeltime(int)
{
    yl_yao_rewind(Yshared.run);
    return 0;
}

int Yforward(int trajectory, int stop)
{
    return yl_yao_forward(Yshared.run, trajectory, stop);
}

void Ybackward(int trajectory, int stop)
{
    yl_yao_backward(Yshared.run, trajectory, stop);
}

void Ylinward(int)
{
    yl_yao_linward(Yshared.run, YL_YAO_GRADIENT);
}

void Yrazgrad_all()
{
    yl_yao_clear(Yshared.run, YL_YAO_GRADIENT, -1);
}

int Yobs_insert_data(char *module, int output, int i, int j, int k, int time, YREAL value)
{
    yl_yao_observe(Yshared.run, module, {0, output, {i, j, k}, time}, value);
    return 1;
}

/* `argv` is as for the command outoobs; its first word is not read. */
int Youtoobs(YioKind kind, int argc, char *argv[])
{
    char *first = argv[0];
    argv[0] = (char *)(kind == YIO_OUTOEBX ? "outoebx" : "outoobs");
    yl_yao_command(Yshared.run, argc, argv);
    argv[0] = first;
    return 1;
}
