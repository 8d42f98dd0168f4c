#include "worker/sweep/sweep.h"

void tally_differing(tally *total, key_range keys) {
    const bool all_listed = total->listed == total->range_count;
    if (total->range_count > 0 && total->last_differing + 1 == keys.first) {
        if (all_listed)
            total->ranges[total->listed - 1].last = keys.last;
    } else {
        total->range_count++;
        if (all_listed && total->listed < total->capacity)
            total->ranges[total->listed++] = keys;
    }
    total->differing += (uint64_t)keys.last - keys.first + 1;
    total->last_differing = keys.last;
}

void tally_merge(tally *total, const tally *part) {
    total->inputs += part->inputs;
    if (part->differing == 0)
        return;
    const uint64_t earlier = total->differing;
    for (size_t i = 0; i < part->listed; i++)
        tally_differing(total, part->ranges[i]);
    total->differing = earlier + part->differing;
    total->range_count += part->range_count - part->listed;
    total->last_differing = part->last_differing;
}
