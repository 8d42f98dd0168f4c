#include "prove/scan.h"

#include <math.h>

set_result set_result_allocate(uint32_t capacity) {
    const tally empty = {.capacity = capacity, .ranges = allocate(capacity, sizeof(key_range))};
    return (set_result){.judged = empty, .largest = -1, .ending = OUTCOME_ANSWERED};
}

/* Any number is smaller than a NaN, and of two with one magnitude the positive is. */
static bool is_smaller(ref_type in, uint32_t key, uint32_t lower_key) {
    const double other = fabs(key_value(in, lower_key));
    return isnan(other) || fabs(key_value(in, key)) <= other;
}

void set_result_add_piece(set_result *total, ref_type in, key_range piece, const tally *part) {
    set_result found = {
        .judged = *part, .smallest_piece = piece, .largest = -1, .ending = OUTCOME_ANSWERED};
    const uint32_t lowest = part->listed ? part->ranges[0].first : 0;
    found.smallest = is_smaller(in, part->last_differing, lowest) ? part->last_differing : lowest;
    set_result_merge(total, in, &found);
}

void set_result_add_gap(set_result *total, double gap, uint32_t key) {
    if (gap > total->largest) {
        total->largest = gap;
        total->largest_at = key;
    }
}

void set_result_merge(set_result *total, ref_type in, const set_result *part) {
    if (part->judged.differing > 0 &&
        (total->judged.differing == 0 || is_smaller(in, part->smallest, total->smallest))) {
        total->smallest = part->smallest;
        total->smallest_piece = part->smallest_piece;
    }
    tally_merge(&total->judged, &part->judged);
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
