#include "waits.h"

#include "rates.h"

#include <stdlib.h>

Peers yl_peers_of(const Traffic *traffic, int rank)
{
    Peers peers = {0};
    for (const Piece *piece = traffic->pieces; piece < traffic->pieces + traffic->count; piece++)
        if ((piece == traffic->pieces || piece[-1].peer != piece->peer) &&
            peers.count++ < MOST_PEERS)
            peers.distances[peers.count - 1] = piece->peer - rank;
    return peers;
}

/* For messages that set out so much later than this rank posts its own. */
static double wait_for(const Meeting *meeting, double flight, double lateness)
{
    double under_way = meeting->waited_at - meeting->posted_at - lateness;
    return flight - (under_way < 0 ? under_way : meeting->overlap * lesser(flight, under_way));
}

double yl_meeting_wait(const Meeting *meeting)
{
    return wait_for(meeting, meeting->flight, 0);
}

void yl_timeline_claim(Timeline *timeline, YlCost *costs, int phase, YlCostKind kind, double weight)
{
    RESERVE(timeline->claims, timeline->claim_capacity, timeline->claim_count + 1);
    timeline->claims[timeline->claim_count++] =
        (Claim){timeline->meeting_count, costs, phase, kind, weight};
}

void yl_timeline_add(Timeline *timeline, const Meeting *meeting)
{
    RESERVE(timeline->meetings, timeline->meeting_capacity, timeline->meeting_count + 1);
    timeline->meetings[timeline->meeting_count++] = *meeting;
}

void yl_timeline_repeat(Timeline *timeline, const YlCost *sample, YlCost *outer, double times)
{
    for (size_t k = 0; k < timeline->claim_count; k++)
        if (timeline->claims[k].costs == sample) {
            timeline->claims[k].costs = outer;
            timeline->claims[k].weight *= times;
        }
}

void yl_timeline_free(Timeline *timeline)
{
    free(timeline->meetings);
    free(timeline->claims);
}

bool yl_queues_for_link(const YlProblem *problem, const Timeline *timeline)
{
    for (size_t m = 0; m < timeline->meeting_count; m++)
        if (timeline->meetings[m].flight - timeline->meetings[m].lone_flight >
            2 * problem->machine->network_latency_seconds)
            return true;
    return false;
}

typedef struct {
    int rank;
    Meeting *meeting;           /* at hand */
    double waited;              /* so far */
    double traded_at;           /* last, on the processor's clock */
    double leads[MOST_PLAYERS]; /* over each other rank, when this one last traded halos */
} Player;

typedef struct {
    Player players[MOST_PLAYERS];
    int count, usual;
    double unevenness;
} Cast;

static bool has_peer(const Peers *peers, int distance)
{
    for (int k = 0; k < peers->count && peers->count <= MOST_PEERS; k++)
        if (peers->distances[k] == distance)
            return true;
    return false;
}

static bool trades(const Meeting *meeting)
{
    return meeting->kind != MEET_PEERS || (meeting->sources.count && meeting->targets.count);
}

/* The peer itself if it was played, or else a rank that sends the same way. */
static const Player *stand_in(const Cast *cast, const Player *own, int distance)
{
    const Player *alike = has_peer(&own->meeting->targets, -distance) ? own : NULL;
    for (const Player *other = cast->players; other < cast->players + cast->count; other++) {
        if (other->rank == own->rank + distance)
            return other;
        if (!alike && has_peer(&other->meeting->targets, -distance))
            alike = other;
    }
    return alike ? alike : own;
}

static double posts_at(const Player *player)
{
    return player->meeting->posted_at + player->waited;
}

static double waits_at(const Player *player)
{
    return player->meeting->waited_at + player->waited;
}

/* How much later the other posts, if they were level when this one last traded. */
static double lag_since_trade(const Cast *cast, const Player *own, const Player *other)
{
    return posts_at(other) - posts_at(own) - own->leads[other - cast->players];
}

/* Two that trade halos stay level. Of what the faster gains between trades, half comes back to the
 * slower, since the faster waits for it in turn. */
static double wait_for_peer(const Cast *cast, const Player *own, int distance)
{
    const Player *peer = stand_in(cast, own, distance);
    const Meeting *meeting = own->meeting;
    double flight = meeting->lone_flight, lag = lag_since_trade(cast, own, peer);
    lag = greater(lag, lag / 2);
    if (!has_peer(&meeting->targets, distance) && (peer != own || !trades(meeting))) {
        flight = greater(meeting->flight, peer->meeting->flight);
        lag = posts_at(peer) - posts_at(own);
    }
    return wait_for(meeting, flight, meeting->is_eager ? lag : greater(lag, 0));
}

/* A slow rank finds the link clear of what most others have sent, if they use it at all.
 * Ranks with uneven blocks fall out of step, and then the link is at work from the first one on. */
static double wait_for_link(const Cast *cast, const Player *own)
{
    const double deviations = 0.75;
    double head_start = deviations * cast->unevenness * (own->meeting->posted_at - own->traded_at);
    const Player *usual = &cast->players[cast->usual];
    if (!usual->meeting->leaves_node)
        usual = cast->players;
    double lag = trades(usual->meeting) ? lag_since_trade(cast, own, usual) : 0;
    return wait_for(own->meeting, own->meeting->flight, lesser(lag, -head_start));
}

/* Whether a rank that was played waits for what this one sends. */
static bool is_awaited(const Cast *cast, const Player *own)
{
    for (const Player *other = cast->players; other < cast->players + cast->count; other++) {
        const Peers *sources = &other->meeting->sources;
        for (int k = 0; k < sources->count && sources->count <= MOST_PEERS; k++)
            if (stand_in(cast, other, sources->distances[k]) == own)
                return true;
    }
    return false;
}

static double wait_of(const Cast *cast, const Player *own)
{
    const Meeting *meeting = own->meeting;
    double wait = 0;
    if (meeting->kind != MEET_PEERS) {
        for (const Player *other = cast->players; other < cast->players + cast->count; other++)
            wait = greater(wait, waits_at(other) - waits_at(own));
        return wait;
    }
    if (meeting->sources.count > MOST_PEERS ||
        (!meeting->sources.count && !(meeting->is_eager && is_awaited(cast, own))))
        return yl_meeting_wait(meeting);
    for (int k = 0; k < meeting->sources.count; k++)
        wait = greater(wait, wait_for_peer(cast, own, meeting->sources.distances[k]));
    return trades(meeting) ? greater(wait, wait_for_link(cast, own)) : wait;
}

static void hold_meeting(Cast *cast)
{
    double waits[cast->count];
    for (int p = 0; p < cast->count; p++)
        waits[p] = wait_of(cast, &cast->players[p]);
    for (int p = 0; p < cast->count; p++) {
        Meeting *meeting = cast->players[p].meeting;
        meeting->extra_seconds = waits[p] - yl_meeting_wait(meeting);
        cast->players[p].waited += waits[p];
    }
    for (Player *own = cast->players; own < cast->players + cast->count; own++) {
        if (!trades(own->meeting))
            continue;
        own->traded_at = own->meeting->waited_at;
        for (int p = 0; p < cast->count; p++)
            own->leads[p] = waits_at(&cast->players[p]) - waits_at(own);
    }
}

void yl_follow_waits(Timeline *timelines, int count, int usual, double unevenness)
{
    Cast cast = {.count = count, .usual = usual, .unevenness = unevenness};
    long meetings = count > 1 || unevenness > 0 ? FAR : 0;
    for (int p = 0; p < count; p++)
        meetings = least(meetings, (long)timelines[p].meeting_count);
    for (long m = 0; m < meetings; m++) {
        for (int p = 0; p < count; p++) {
            cast.players[p].rank = timelines[p].rank;
            cast.players[p].meeting = &timelines[p].meetings[m];
        }
        hold_meeting(&cast);
    }
    for (const Timeline *timeline = timelines; timeline < timelines + count; timeline++)
        for (size_t k = 0; k < timeline->claim_count; k++) {
            const Claim *claim = &timeline->claims[k];
            claim->costs[claim->phase].seconds[claim->kind] +=
                claim->weight * timeline->meetings[claim->meeting].extra_seconds;
        }
}
