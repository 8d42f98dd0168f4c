#include "engine/mutate.h"

enum { TARGET_COUNTERS = 1 << 14, COUNTERS = 4 * TARGET_COUNTERS, CONSTANTS = 1 << 10 };

/* libFuzzer reads and clears this section round each run, so it is small: targets four apart share
 * their counters. It must have no red zones. */
__attribute__((used, aligned(64),
               section("__libfuzzer_extra_counters"))) static uint8_t counters[COUNTERS];

/* A hash table in which a newcomer evicts, so that a loop's bound does not crowd out a constant
 * that is compared once a call. Small numbers are left out: the generator has them all. */
static uint32_t operands[CONSTANTS];
static uint16_t filled[CONSTANTS];
static size_t filled_count;

void steering_keep(uint64_t operand) {
    const uint32_t value = (uint32_t)operand;
    /* Wider ones are mostly addresses, which would make a seeded run unrepeatable. */
    const bool fits = operand == value || operand == (uint64_t)(int32_t)value;
    if (!fits || value < 4)
        return;
    const uint32_t slot = (value * UINT32_C(2654435761) >> 16) % CONSTANTS;
    if (!operands[slot])
        filled[filled_count++] = (uint16_t)slot;
    operands[slot] = value;
}

uint32_t steering_operand(rng *random) {
    return operands[filled[rng_below(random, filled_count)]];
}

void steering_take(size_t target_index, const feedback *seen) {
    for (size_t i = 0; i < seen->edge_count; i++)
        counters[(target_index * TARGET_COUNTERS + (seen->edges[i] >> 8)) % COUNTERS] =
            (uint8_t)seen->edges[i];
    for (size_t i = 0; i < seen->pair_count; i++)
        steering_keep(seen->operands[2 * i]);
}
