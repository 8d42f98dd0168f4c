#include "prove/scan.h"

#include <math.h>

set_result set_result_allocate(uint32_t capacity) {
    const tally empty = {.capacity = capacity, .ranges = allocate(capacity, sizeof(key_range))};
    return (set_result){.judged = empty, .largest = -1, .ending = OUTCOME_ANSWERED};
}

static double magnitude(const parameter_set *set, uint32_t key) {
    const ref_terms terms = key_terms(set, key);
    return fabs(terms.x) + fabs(terms.w);
}

/* Any number is smaller than a NaN, and of two with one magnitude the positive is. */
static bool is_smaller(const parameter_set *set, uint32_t key, uint32_t lower_key) {
    const double other = magnitude(set, lower_key);
    return isnan(other) || magnitude(set, key) <= other;
}

void set_result_add_piece(set_result *total, const parameter_set *set, key_range piece,
                          const tally *part) {
    set_result found = {
        .judged = *part, .smallest_piece = piece, .largest = -1, .ending = OUTCOME_ANSWERED};
    const uint32_t lowest = part->listed ? part->ranges[0].first : 0;
    found.smallest = is_smaller(set, part->last_differing, lowest) ? part->last_differing : lowest;
    /* The magnitudes of pairs are in no order, so the smallest need not lie at an end. */
    for (size_t i = 0; takes_pairs(set->call.op) && i < part->listed; i++)
        for (uint32_t key = part->ranges[i].first; key <= part->ranges[i].last; key++)
            found.smallest = is_smaller(set, key, found.smallest) ? key : found.smallest;
    set_result_merge(total, set, &found);
}

void set_result_add_gap(set_result *total, double gap, uint32_t key) {
    if (gap > total->largest) {
        total->largest = gap;
        total->largest_at = key;
    }
}

void set_result_merge(set_result *total, const parameter_set *set, const set_result *part) {
    if (part->judged.differing > 0 &&
        (total->judged.differing == 0 || is_smaller(set, part->smallest, total->smallest))) {
        total->smallest = part->smallest;
        total->smallest_piece = part->smallest_piece;
    }
    tally_merge(&total->judged, &part->judged);
    set_result_add_gap(total, part->largest, part->largest_at);
    total->outside += part->outside;
    total->outside_differing += part->outside_differing;
    if (!total->outside_failure.text[0])
        total->outside_failure = part->outside_failure;
    total->forms |= part->forms;
    total->wrong_channel = part->wrong_channel;
    if (part->ending != OUTCOME_ANSWERED) {
        total->ending = part->ending;
        total->why = part->why;
        total->failed_piece = part->failed_piece;
    }
}
