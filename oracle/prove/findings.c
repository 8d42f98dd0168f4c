#include "prove/findings.h"

#include <math.h>
#include <stdlib.h>

findings findings_allocate(uint32_t capacity) {
    findings found = {.judged = {.capacity = capacity}};
    found.judged.ranges = allocate(capacity, sizeof *found.judged.ranges);
    findings_clear(&found);
    return found;
}

void findings_clear(findings *found) {
    const tally empty = {.capacity = found->judged.capacity, .ranges = found->judged.ranges};
    *found = (findings){.judged = empty, .largest = -1, .ending = OUTCOME_ANSWERED};
}

void findings_free(findings *found) {
    free(found->judged.ranges);
    found->judged.ranges = NULL;
}

bool findings_has_failure(const findings *found) {
    return found->ending == OUTCOME_FAILED || found->ending == OUTCOME_REFUSED;
}

/* Any number is smaller than a NaN, and of two with one magnitude the positive is. */
static bool is_smaller(ref_type in, uint32_t key, uint32_t lower_key) {
    const double other = fabs(key_value(in, lower_key));
    return isnan(other) || fabs(key_value(in, key)) <= other;
}

static void add(findings *total, ref_type in, const tally *part, uint32_t smallest,
                key_range piece) {
    if (part->differing > 0 &&
        (total->judged.differing == 0 || is_smaller(in, smallest, total->smallest))) {
        total->smallest = smallest;
        total->smallest_piece = piece;
    }
    tally_merge(&total->judged, part);
}

void findings_add_piece(findings *total, ref_type in, key_range piece, const tally *part) {
    uint32_t smallest = 0;
    if (part->differing > 0) {
        const uint32_t lowest = part->ranges[0].first;
        smallest = is_smaller(in, part->last_differing, lowest) ? part->last_differing : lowest;
    }
    add(total, in, part, smallest, piece);
}

void findings_add_gap(findings *total, double gap, uint32_t key) {
    if (gap > total->largest) {
        total->largest = gap;
        total->largest_at = key;
    }
}

void findings_merge(findings *total, ref_type in, const findings *part) {
    add(total, in, &part->judged, part->smallest, part->smallest_piece);
    findings_add_gap(total, part->largest, part->largest_at);
    total->outside += part->outside;
    total->outside_differing += part->outside_differing;
    if (part->ending != OUTCOME_ANSWERED) {
        total->ending = part->ending;
        total->why = part->why;
        total->failed_piece = part->failed_piece;
    }
}
