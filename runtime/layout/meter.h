/* A meter prices what an engine does, as it does it. In a dry engine, which is the estimator, the
 * meter is all that happens: no element is touched, and MPI is never called. Under SimGrid the
 * work is done too, and its price is what moves the simulated clock.
 *
 * The engine calls these only if it has a meter. Those that return a bool say whether it is dry,
 * so that the work is to be left out. */
#pragma once

#include "engine/launch.h"
#include "rates.h"
#include "waits.h"

enum { METERED_BLOCKS = 96, METERED_SPOTS = 16 };

typedef struct {
    double held;     /* the bytes of the elements */
    double bytes;    /* the traffic that reaching them is worth */
    bool is_at_hand; /* another of the kernel's ports has just reached them */
} Reach;

/* How the kernels of a tile advance together. */
typedef struct {
    int axis; /* or YL_NO_AXIS */
    long step;
    size_t slot_count;
    double window;       /* all that it goes back to */
    double passed_bytes; /* in one step, by the kernels so far */
} Wave;

/* A block of memory that was used lately. */
typedef struct {
    const void *data;
    long run, earlier_run, tile; /* the last chain to use it, the one before, and the last tile */
    double bytes, earlier_bytes; /* that those two chains went through */
    double distance;             /* all that a core went through between the two */
    double held, read, written;  /* in that tile */
} UsedBlock;

/* Ranks with work that the one played lacks. They lie at `place` along some axes. */
typedef struct {
    const Grid *grid;
    Coordinates place;
    double points;
} Spot;

/* How far a pipeline has left the last rank along an axis behind the first; it may be negative. */
typedef struct {
    double seconds;
    bool is_coupled; /* a halo has since come against the flow */
} Stagger;

struct Meter {
    YlProblem problem;
    bool is_dry;
    int rank;

    /* Where launches are charged from now on: by phase, so many times over. */
    YlCost *costs;
    double weight;
    double runs; /* roughly, with those of the loops that are sampled; it ranks the spots */
    int phase;
    const YlGrid *grid;

    /* Pieces of the engine's queue may run ahead of it. This counts the runs of the whole. */
    const Queue *queue;
    const Pool *pool;
    long flushes;

    /* The chain, or the lone launch, at hand. */
    long run, tile;
    double compute_seconds, message_seconds, hidden_seconds; /* that its launches share */
    double scale;                                            /* how many tiles this stands for */
    Wave wave;
    int threads;
    bool is_in_tile, is_piped;

    double clock, paid; /* the processor's seconds, and those that SimGrid has been told of */
    double ran_at, posted_at, strip_began, strip_arrived;
    Load loads[2];                    /* in flight: received, and sent */
    double link_bytes[2];             /* likewise, across the node's link */
    double buffer_bytes[2];           /* likewise */
    double scratch_bytes, seam_bytes; /* of tiles, at most */
    double tape_bytes;                /* that the rank holds */
    long events;                      /* kernels, copies and pieces priced */

    Meeting meeting; /* of the chain at hand */
    Timeline timeline;
    Stagger staggers[YL_MAX_RANK];
    Spot spots[METERED_SPOTS];
    double own_points;

    UsedBlock blocks[METERED_BLOCKS];
    int block_count;
};

Meter *yl_meter_new(const YlProblem *problem, int rank, bool is_dry);

void yl_meter_launch(YlEngine *engine, Launch *launch);
/* The next tile stands for `count`, if the meter is dry. */
bool yl_meter_sample(Meter *meter, double count);
/* Likewise for a strip of a launch that runs alone. */
bool yl_meter_strip(Meter *meter, const Launch *launch, double count);
/* One of so many threads starts on a tile, whose kernels and moves follow. */
bool yl_meter_tile(Meter *meter, int threads, size_t buffer_bytes, Wave wave);
/* The kernel is called on `box` in so many slices. */
void yl_meter_kernel(Meter *meter, const Launch *launch, const YlBox *box, const YlView *views,
                     long slices);
void yl_meter_move(Meter *meter, const Storage *to, const Storage *from, const YlBox *box,
                   long slices);
/* A copy outside any tile. */
bool yl_meter_copy(Meter *meter, const Storage *to, const Storage *from, const YlBox *box);
/* `has_pieces` tells whether this rank sends or receives any of it. */
void yl_meter_demand(Meter *meter, const Demand *demand, bool has_pieces);
/* The pieces come in order of peer. */
bool yl_meter_post(Meter *meter, const Traffic *traffic, bool is_sent);
void yl_meter_wait(Meter *meter);
/* These three charge only a simulation. This rank's part of `where` names elements of `array`. */
void yl_meter_tape(Meter *meter, double bytes, double total);
void yl_meter_collective(Meter *meter);
void yl_meter_requests(Meter *meter, const YlField *where, const YlField *array);

/* Each charges what has gathered since the last: to launches that ran together, or to a remap. */
void yl_meter_ran(Meter *meter, Launch *const *launches, size_t count);
void yl_meter_remapped(Meter *meter);

/* The block will next be found in no cache. */
void yl_meter_forget(Meter *meter, const Storage *storage);

/* No rank goes on before the slowest has come here. */
void yl_meter_meet_all(Meter *meter, int phase);
/* Pipelines have left no rank behind another. */
void yl_meter_synchronise(Meter *meter);
/* Lists ranks that may be slower than the one played, and returns how many. */
int yl_meter_rivals(Meter *meter, int *ranks, int room);

/* For meter.c and traffic.c. */
bool yl_is_pipeline(const Launch *launch);
/* The strip that was played sent or received so much. */
double yl_pipeline_seconds(Meter *meter, const Launch *launch, Load strip);
void yl_meter_couple(Meter *meter, const Piece *received);
void yl_load_link(Meter *meter, const Demand *demand);
void yl_spot_iterations(Meter *meter, const Launch *launch);
void yl_spot_senders(Meter *meter, const Demand *demand);
/* Seconds to read or write so many bytes of a block, or with no `data`, of a rolling buffer.
 * The kernels around go through `window` bytes before they come back to the same ones. */
double yl_meter_touch(Meter *meter, const void *data, Reach reach, bool is_written, double window);
/* The block is used a slice at a time, so each slice was last used a whole round ago. */
void yl_meter_slice(Meter *meter, const void *data);
