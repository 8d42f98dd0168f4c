#include "prove/sweep/tally.h"

#include <stdbool.h>

static void add_range(tally *total, key_range keys) {
    const bool all_listed = total->listed == total->range_count;
    if (total->range_count > 0 && total->last_differing + 1 == keys.first) {
        if (all_listed)
            total->ranges[total->listed - 1].last = keys.last;
    } else {
        total->range_count++;
        if (all_listed && total->listed < total->capacity)
            total->ranges[total->listed++] = keys;
    }
    total->last_differing = keys.last;
}

void tally_differing(tally *total, key_range keys) {
    total->differing += (uint64_t)keys.last - keys.first + 1;
    add_range(total, keys);
}

void tally_merge(tally *total, const tally *part) {
    total->inputs += part->inputs;
    if (part->differing == 0)
        return;
    for (size_t i = 0; i < part->listed; i++)
        add_range(total, part->ranges[i]);
    total->differing += part->differing;
    total->range_count += part->range_count - part->listed;
    total->last_differing = part->last_differing;
}
