/* One sweep as a C file: its kernels, and the control flow that launches them. */
#pragma once

#include "ad/ad.h"
#include "layout/plan.h"

typedef enum { SWEEP_FORWARD, SWEEP_TANGENT, SWEEP_ADJOINT } SweepKind;

const char *sweep_name(SweepKind kind);
const char *sweep_signature(Context *context, SweepKind kind);
const char *sweep_text(const Plan *plan, const Sweep *sweep, SweepKind kind);
