/* The table of commands, and those that only set something or start a sweep. */
#include "yao/script.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static void set_state(YlCall call)
{
    bool is_for_all = call.variant;
    double value = yl_yao_real(call, call.count - 1, "the value");
    int chosen = is_for_all ? -1 : yl_yao_module(call, 1);
    for (int m = 0; m < call.yao->project->module_count; m++)
        if (is_for_all || m == chosen)
            yl_yao_fill(call.yao, YL_YAO_STATE, m, value);
}

enum { STATE_WEIGHT, BACKGROUND_WEIGHT, STEP_LENGTH };

/* For one module, or for all if none is named. */
static void set_coefficient(YlCall call)
{
    double value = yl_yao_real(call, call.count - 1, "the value");
    int chosen = call.count == 3 ? yl_yao_module(call, 1) : -1;
    for (int m = 0; m < call.yao->project->module_count; m++) {
        YlYaoModule *module = &call.yao->project->modules[m];
        double *places[] = {&module->scoef, &module->bcoef, &module->epsilon};
        if (chosen < 0 || m == chosen)
            *places[call.variant] = value;
    }
}

static void choose_cost(YlCall call)
{
    call.yao->settings.user_has_cost =
        yl_yao_choice(call, 1, (const char *[]){"lms", "appli", NULL});
    double weight = call.count == 3 ? yl_yao_real(call, 2, "the weight") : 0;
    for (int m = 0; call.count == 3 && m < call.yao->project->module_count; m++)
        call.yao->project->modules[m].scoef = weight;
}

static void choose_adjustment(YlCall call)
{
    call.yao->settings.user_adjusts =
        yl_yao_choice(call, 1, (const char *[]){"std", "appli", NULL});
}

static void rewind_model(YlCall call)
{
    yl_yao_integer(call, 1, "the time", 0, 0);
    yl_yao_rewind(call.yao);
}

/* `forward 10 Days` stops once that trajectory has taken so many steps. */
static void sweep(YlCall call)
{
    YlYao *yao = call.yao;
    bool is_backward = call.variant;
    int trajectory = call.count == 3 ? yl_yao_find_trajectory(yao, call.words[2]) : -1;
    long stop = 0;
    if (call.count > 1 && trajectory < 0)
        yl_yao_fail(yao, "write: %s [steps Trajectory]", call.words[0]);
    if (call.count > 1) {
        const YlYaoTrajectory *own = &yao->project->trajectories[trajectory];
        long steps = yl_yao_integer(call, 1, "the steps", 1, own->nbsteptime);
        stop = own->toptime + (is_backward ? -steps : steps);
    }
    if (is_backward) {
        yl_yao_backward(yao, trajectory, (int)stop);
        yao->project->hooks.after_it(1);
    } else {
        yao->project->hooks.before_it(1);
        yl_yao_forward(yao, trajectory, stop > INT_MAX ? INT_MAX : (int)stop);
    }
}

enum { ITERATIONS, OUTER_LOOPS, EVALUATIONS, VERBOSITY };

static void set_count(YlCall call)
{
    YlScriptSettings *settings = &call.yao->settings;
    long *places[] = {&call.yao->project->shared->iteration_count, &settings->outer_loops,
                      &settings->most_evaluations, &settings->verbosity};
    *places[call.variant] = yl_yao_integer(call, 1, "the number", 0, INT_MAX);
}

static void set_tolerance(YlCall call)
{
    call.yao->settings.tolerance = yl_yao_real(call, 1, "the tolerance");
}

/* What only tunes M1QN3's own search has no part in this one. */
static void ignore_number(YlCall call)
{
    if (call.count > 1)
        yl_yao_real(call, call.count - 1, "the value");
}

static void set_bound(YlCall call)
{
    YL_EACH_UNKNOWN (name, call.yao, call.variant)
        yl_yao_request(call.yao, (YlRequest){YL_COPY, name, .other = YL_YAO_STATE});
    call.yao->settings.has_bounds[call.variant == YL_YAO_UPPER] = true;
}

static void print_cost(YlCall call)
{
    if (call.count == 1)
        printf("cost % .15e\n", call.yao->project->shared->cost);
    else
        call.yao->settings.cost_display =
            yl_yao_choice(call, 1, (const char *[]){"off", "on", "last", NULL});
}

static void set_display(YlCall call)
{
    bool *place = call.variant ? &call.yao->settings.shows_time : &call.yao->settings.echoes;
    *place = call.count == 1 || yl_yao_choice(call, 1, (const char *[]){"off", "on", NULL});
}

static void set_separator(YlCall call)
{
    char *out = call.yao->settings.separator;
    if (strlen(call.rest) >= sizeof call.yao->settings.separator)
        yl_yao_fail(call.yao, "set_iosep: the separator may have at most %zu bytes",
                    sizeof call.yao->settings.separator - 1);
    for (const char *in = call.rest; *in; in++) {
        bool is_escape = in[0] == '\\' && (in[1] == 'n' || in[1] == 't');
        in += is_escape;
        *out++ = (char)(!is_escape ? *in : *in == 'n' ? '\n' : '\t');
    }
    *out = '\0';
}

static void load_script(YlCall call)
{
    yl_yao_run_script(call.yao, call.words[1]);
}

static void end_script(YlCall call)
{
    call.yao->has_ended = true;
}

static const struct {
    const char *name, *usage;
    int least, most; /* words after the name */
    void (*run)(YlCall call);
    int variant;
} commands[] = {
    {"setstate", "Module value", 2, 2, set_state, false},
    {"setstate_all", "value", 1, 1, set_state, true},
    {"loadstate", "Module output axes time A|B 0|1 file F|D", 8, 14, yl_yao_load, YIO_LOADSTATE},
    {"loadobs", "Module output axes time A|B 0|1 file F|D", 8, 14, yl_yao_load, YIO_LOADOBS},
    {"savestate", "Module output axes time[%] A|B 0|1|2|3 [file]", 6, 7, yl_yao_save,
     YIO_SAVESTATE},
    {"outoobs", "Module output time...", 3, INT_MAX, yl_yao_adopt, YIO_OUTOOBS},
    {"outoebx", "Module output time...", 3, INT_MAX, yl_yao_adopt, YIO_OUTOEBX},
    {"set_modeltime", "0", 1, 1, rewind_model, 0},
    {"forward", "[steps Trajectory]", 0, 2, sweep, false},
    {"backward", "[steps Trajectory]", 0, 2, sweep, true},
    {"cost", "lms [weight] | appli", 1, 2, choose_cost, 0},
    {"adjust", "std|appli", 1, 1, choose_adjustment, 0},
    {"set_scoef", "Module weight", 2, 2, set_coefficient, STATE_WEIGHT},
    {"set_bcoef", "Module weight", 2, 2, set_coefficient, BACKGROUND_WEIGHT},
    {"setepsi", "Module step", 2, 2, set_coefficient, STEP_LENGTH},
    {"setepsi_all", "step", 1, 1, set_coefficient, STEP_LENGTH},
    {"set_nbiter", "n", 1, 1, set_count, ITERATIONS},
    {"set_nbextl", "n", 1, 1, set_count, OUTER_LOOPS},
    {"setm_nsim", "n", 1, 1, set_count, EVALUATIONS},
    {"setm_impres", "n", 1, 1, set_count, VERBOSITY},
    {"setm_epsg", "tolerance", 1, 1, set_tolerance, 0},
    {"setm_dxmin", "[resolution]", 0, 1, ignore_number, 0},
    {"setm_ddf1", "number", 1, 1, ignore_number, 0},
    {"setm_io", "unit", 1, 1, ignore_number, 0},
    {"setm_mode", "mode", 1, 1, ignore_number, 0},
    {"setm_xinf", "", 0, 0, set_bound, YL_YAO_LOWER},
    {"setm_xsup", "", 0, 0, set_bound, YL_YAO_UPPER},
    {"run", "", 0, 0, yl_yao_run, YL_DESCENDS},
    {"runm", "", 0, 0, yl_yao_run, YL_QUASI_NEWTON},
    {"runm2", "", 0, 0, yl_yao_run, YL_QUASI_NEWTON | YL_BOUNDED},
    {"runi", "", 0, 0, yl_yao_run, YL_INCREMENTAL},
    {"runim", "", 0, 0, yl_yao_run, YL_INCREMENTAL | YL_QUASI_NEWTON},
    {"runim2", "", 0, 0, yl_yao_run, YL_INCREMENTAL | YL_QUASI_NEWTON | YL_BOUNDED},
    {"testdf", "i j k time r|R|f|F|number [%]step tolerance [Module]", 7, 8, yl_yao_test_jacobians,
     0},
    {"check_backward", "", 0, 0, yl_yao_check_backward, 0},
    {"testad", "step [tolerance most]", 1, 4, yl_yao_test_adjoint, 0},
    {"testof", "step first factor count [mode]", 4, 5, yl_yao_test_cost, 0},
    {"testlt", "step first factor count [mode]", 4, 5, yl_yao_test_tangent, 0},
    {"print_cost", "[on|off|last]", 0, 1, print_cost, 0},
    {"print_time", "[on|off]", 0, 1, set_display, true},
    {"echo", "[on|off]", 0, 1, set_display, false},
    {"set_iosep", "[text]", 0, INT_MAX, set_separator, 0},
    {"load_inst", "file", 1, 1, load_script, 0},
    {"straj", "", 0, 1, yl_yao_list, YL_LIST_TRAJECTORIES},
    {"ltraj", "", 0, 1, yl_yao_list, YL_LIST_TRAJECTORIES},
    {"lspace", "", 0, 1, yl_yao_list, YL_LIST_SPACES},
    {"lmod", "", 0, INT_MAX, yl_yao_list, YL_LIST_MODULES},
    {"lval", "", 0, 0, yl_yao_list, YL_LIST_VALUES},
    {"lobs", "", 0, 1, yl_yao_list, YL_LIST_OBSERVED},
    {"exit", "", 0, 0, end_script, 0},
    {"quit", "", 0, 0, end_script, 0},
};

/* As it is declared, or all in one case. */
static bool names(const char *typed, const char *name)
{
    bool is_lower = true, is_upper = true;
    size_t k = 0;
    for (; typed[k] && name[k]; k++) {
        is_lower &= typed[k] == tolower((unsigned char)name[k]);
        is_upper &= typed[k] == toupper((unsigned char)name[k]);
    }
    return strcmp(typed, name) == 0 || (typed[k] == name[k] && (is_lower || is_upper));
}

bool yl_yao_dispatch(YlCall call, const char *name)
{
    for (const YlYaoCommand *own = call.yao->project->commands; own->name; own++)
        if (names(name, own->name)) {
            own->run(call.count, call.words);
            return true;
        }
    for (size_t k = 0; k < sizeof commands / sizeof *commands; k++) {
        if (!names(name, commands[k].name))
            continue;
        if (call.count - 1 < commands[k].least || call.count - 1 > commands[k].most)
            yl_yao_fail(call.yao, "%s has %d word%s after it; write: %s %s", name, call.count - 1,
                        call.count == 2 ? "" : "s", commands[k].name, commands[k].usage);
        call.variant = commands[k].variant;
        yl_yao_flush(call.yao);
        commands[k].run(call);
        return true;
    }
    return false;
}
