/* A rank that is played alone takes its peers to keep step with it. Once several have been played,
 * their timelines show who really waits for whom. */
#pragma once

#include "engine/exchange.h"
#include "yaolayout/cost.h"

enum { MOST_PEERS = 26, MOST_PLAYERS = 6 };

/* Each is a peer's rank less this one's. */
typedef struct {
    int distances[MOST_PEERS];
    int count; /* beyond MOST_PEERS, they are not listed */
} Peers;

typedef enum { MEET_PEERS, MEET_ALL } MeetingKind;

/* Every rank has one for each chain, remap and reduction, whether it takes part or not. */
typedef struct {
    MeetingKind kind;
    bool has_messages; /* for this rank */
    bool leaves_node;
    Peers sources, targets;
    double posted_at, waited_at; /* on the processor's clock */
    double flight, lone_flight;  /* beside the messages of the node's other ranks, and without */
    double overlap;              /* the share of a flight that computation can hide */
    bool is_eager;               /* no message waits for its receiver */
    double extra_seconds;        /* that it waits, beyond what was charged */
} Meeting;

/* Who pays for a meeting, and how many times over. */
typedef struct {
    size_t meeting;
    YlCost *costs;
    int phase;
    YlCostKind kind;
    double weight;
} Claim;

typedef struct {
    int rank;
    Meeting *meetings;
    Claim *claims;
    size_t meeting_count, meeting_capacity, claim_count, claim_capacity;
} Timeline;

/* The pieces come in order of peer. */
Peers yl_peers_of(const Traffic *traffic, int rank);
/* If its peers keep step with it. */
double yl_meeting_wait(const Meeting *meeting);

/* For the meeting that is added next. */
void yl_timeline_claim(Timeline *timeline, YlCost *costs, int phase, YlCostKind kind,
                       double weight);
void yl_timeline_add(Timeline *timeline, const Meeting *meeting);
/* The claims on `sample` pass to `outer`, so many times over. */
void yl_timeline_repeat(Timeline *timeline, const YlCost *sample, YlCost *outer, double times);
void yl_timeline_free(Timeline *timeline);

/* Whether what the node's other ranks send ever holds this one's messages up for long. */
bool yl_queues_for_link(const YlProblem *problem, const Timeline *timeline);
/* Corrects the waits in each rank's costs. Timeline number `usual` is like most ranks'.
 * `unevenness` is as in Probes. */
void yl_follow_waits(Timeline *timelines, int count, int usual, double unevenness);
