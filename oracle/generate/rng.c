#include "generate/rng.h"

/* SplitMix64 (Steele, Lea and Flood): every state is a good seed, 0 included. */
uint64_t rng_next(rng *random) {
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = random->state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

uint64_t rng_below(rng *random, uint64_t bound) {
    return bound ? rng_next(random) % bound : 0;
}

int64_t rng_between(rng *random, int64_t low, int64_t high) {
    return high > low ? low + (int64_t)rng_below(random, (uint64_t)(high - low) + 1) : low;
}

bool rng_percent(rng *random, unsigned percent) {
    return rng_below(random, 100) < percent;
}

double rng_unit(rng *random) {
    return (double)(rng_next(random) >> 11) * 0x1p-53;
}

uint64_t rng_any_length(rng *random, uint64_t limit) {
    if (limit == 0)
        return 0;
    const uint64_t length = rng_below(random, 65 - (uint64_t)__builtin_clzll(limit));
    if (length == 0)
        return 0;
    const uint64_t first = UINT64_C(1) << (length - 1);
    const uint64_t room = limit - first + 1;
    return first + rng_below(random, room < first ? room : first);
}

size_t rng_weighted(rng *random, const unsigned *weights, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    uint64_t ticket = rng_below(random, total);
    size_t index = 0;
    while (index + 1 < count && ticket >= weights[index])
        ticket -= weights[index++];
    return index;
}
