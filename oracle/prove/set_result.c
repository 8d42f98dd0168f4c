#include "prove/set_result.h"

#include <math.h>
#include <stdlib.h>

set_result set_result_allocate(uint32_t capacity) {
    set_result found = {.judged = {.capacity = capacity}};
    found.judged.ranges = allocate(capacity, sizeof *found.judged.ranges);
    set_result_clear(&found);
    return found;
}

void set_result_clear(set_result *found) {
    const tally empty = {.capacity = found->judged.capacity, .ranges = found->judged.ranges};
    *found = (set_result){.judged = empty, .largest = -1, .ending = OUTCOME_ANSWERED};
}

void set_result_free(set_result *found) {
    free(found->judged.ranges);
    found->judged.ranges = NULL;
}

bool set_result_has_failure(const set_result *found) {
    return found->ending == OUTCOME_FAILED || found->ending == OUTCOME_REFUSED;
}

/* Any number is smaller than a NaN, and of two with one magnitude the positive is. */
static bool is_smaller(ref_type in, uint32_t key, uint32_t lower_key) {
    const double other = fabs(key_value(in, lower_key));
    return isnan(other) || fabs(key_value(in, key)) <= other;
}

static void add(set_result *total, ref_type in, const tally *part, uint32_t smallest,
                key_range piece) {
    if (part->differing > 0 &&
        (total->judged.differing == 0 || is_smaller(in, smallest, total->smallest))) {
        total->smallest = smallest;
        total->smallest_piece = piece;
    }
    tally_merge(&total->judged, part);
}

void set_result_add_piece(set_result *total, ref_type in, key_range piece, const tally *part) {
    uint32_t smallest = 0;
    if (part->differing > 0) {
        const uint32_t lowest = part->ranges[0].first;
        smallest = is_smaller(in, part->last_differing, lowest) ? part->last_differing : lowest;
    }
    add(total, in, part, smallest, piece);
}

void set_result_add_gap(set_result *total, double gap, uint32_t key) {
    if (gap > total->largest) {
        total->largest = gap;
        total->largest_at = key;
    }
}

void set_result_merge(set_result *total, ref_type in, const set_result *part) {
    add(total, in, &part->judged, part->smallest, part->smallest_piece);
    set_result_add_gap(total, part->largest, part->largest_at);
    total->outside += part->outside;
    total->outside_differing += part->outside_differing;
    if (!total->outside_failure.text[0])
        total->outside_failure = part->outside_failure;
    total->wrong_channel = part->wrong_channel;
    if (part->ending != OUTCOME_ANSWERED) {
        total->ending = part->ending;
        total->why = part->why;
        total->failed_piece = part->failed_piece;
    }
}
