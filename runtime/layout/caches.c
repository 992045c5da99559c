/* Which cache holds a block follows from how much else a core has gone through since it last used
 * that block. */
#include "meter.h"

static UsedBlock *find(Meter *meter, const void *data)
{
    for (UsedBlock *block = meter->blocks; block < meter->blocks + meter->block_count; block++)
        if (block->data == data)
            return block;
    return NULL;
}

static double bytes_since(const Meter *meter, long run)
{
    double bytes = 0;
    for (const UsedBlock *b = meter->blocks; b < meter->blocks + meter->block_count; b++)
        bytes +=
            greater(b->run >= run ? b->bytes : 0, b->earlier_run >= run ? b->earlier_bytes : 0);
    return bytes / meter->problem.threads;
}

static double pool_bytes(const Meter *meter)
{
    return (double)meter->pool->most_busy_bytes;
}

static UsedBlock *admit(Meter *meter, const void *data)
{
    UsedBlock *block = meter->blocks;
    if (meter->block_count < METERED_BLOCKS)
        block += meter->block_count++;
    else
        for (UsedBlock *other = block; other < meter->blocks + METERED_BLOCKS; other++)
            block = other->run < block->run ? other : block;
    *block = (UsedBlock){data, .run = meter->run, .tile = -1};
    block->distance = greater(bytes_since(meter, 0),
                              (pool_bytes(meter) + meter->tape_bytes) / meter->problem.threads);
    return block;
}

static UsedBlock *use(Meter *meter, const void *data)
{
    UsedBlock *block = find(meter, data);
    if (!block)
        return admit(meter, data);
    if (block->run == meter->run)
        return block;
    /* A chain that touched up an edge did not bring the rest of the block in. */
    if (block->bytes * 8 >= block->earlier_bytes) {
        block->earlier_run = block->run;
        block->earlier_bytes = block->bytes;
    }
    block->run = meter->run;
    block->bytes = 0;
    block->distance = bytes_since(meter, block->earlier_run);
    return block;
}

double yl_meter_touch(Meter *meter, const void *data, Reach reach, bool is_written, double window)
{
    double bytes = reach.bytes;
    const YlProblem *problem = &meter->problem;
    double near = reach.is_at_hand ? 0 : reach.held * yl_byte_seconds(problem, window);
    if (!data || !bytes)
        return near;
    UsedBlock *block = use(meter, data);
    if (block->tile != meter->tile) {
        block->tile = meter->tile;
        block->held = block->read = block->written = 0;
    }
    double fetched = greater(0, bytes - block->read);
    double dirtied = is_written ? greater(0, bytes - block->written) : 0;
    block->read += fetched;
    block->written += dirtied;
    block->bytes += greater(0, reach.held - block->held) * meter->scale * meter->threads;
    block->held = greater(block->held, reach.held);
    double far = yl_byte_seconds(problem, greater(block->distance, window));
    return near * (1 - fetched / bytes) +
           far * (fetched + dirtied * problem->machine->store_traffic);
}

void yl_meter_slice(Meter *meter, const void *data)
{
    UsedBlock *block = use(meter, data);
    block->distance = greater(block->distance, pool_bytes(meter) / meter->problem.threads);
}

void yl_meter_forget(Meter *meter, const Storage *storage)
{
    UsedBlock *block = find(meter, storage->view.data);
    if (block)
        *block = meter->blocks[--meter->block_count];
}
