/* The observations of one output. A rank keeps those that touch its block, so one on a seam is
 * kept by several. They all work out the same values for it, and each forces its own cells. */
#pragma once

#include "assimilate/blocks.h"
#include "assimilate/locate.h"

typedef enum {
    YL_USED,
    YL_OFF_GRID,
    YL_ON_LAND,
    YL_OUTSIDE_WINDOW,
    YL_MISSING,
    YL_REJECTED,
    YL_FLAGGED,
    YL_STATUS_COUNT
} YlStatus;

typedef struct {
    long position; /* in the whole array */
    double weight;
} YlCorner;

typedef struct {
    long number; /* in the order read */
    long step, position, first_corner;
    double value, error;
    double spread;                     /* of the background there */
    double background, model, tangent; /* at the first guess, and in the latest sweep */
    unsigned char corner_count, status;
    bool is_counted_here, is_on_seam;
} YlObservation;

/* What the observers do in the sweep under way. */
typedef struct {
    bool is_first;      /* it is at the first guess */
    double reject;      /* in standard deviations */
    bool is_linearised; /* force with the tangents, and not the misfits */
    double weight;      /* the adjoint of the cost */
} YlWatch;

typedef struct {
    YlObserver observer;
    const YlProblem *problem;
    const YlWatch *watch;
    int parameter;
    const YlOwner *owners;
    long count, capacity, corner_count, corner_capacity, step_count, step_capacity;
    YlObservation *items; /* once sealed, by step and then position */
    YlCorner *corners;
    long *steps;    /* that any rank has observations at */
    long last_step; /* that the latest sweep reached */
} YlWatcher;

/* Collective. */
YlWatcher *yl_watcher_new(const YlProblem *problem, const YlWatch *watch, int parameter);
void yl_watcher_free(YlWatcher *watcher);

/* Every rank adds every observation. */
void yl_watcher_add(YlWatcher *watcher, YlObservation observation, const YlStencil *stencil);
/* Collective, once all are added. Leaves out the cells where `valid`, of doubles, is zero. */
void yl_watcher_seal(YlWatcher *watcher, YlField *valid);
/* Collective. Takes the background's standard deviations from a field of doubles. */
void yl_watcher_set_spread(YlWatcher *watcher, YlField *spread);
