/* Seeded randomness. The same seed gives the same stream on every host. C leaves the order of
 * operands open, so an expression may draw only once. */
#ifndef ORACLE_GENERATE_RNG_H
#define ORACLE_GENERATE_RNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

uint64_t rng_next(rng *random);
uint64_t rng_below(rng *random, uint64_t bound);             /* 0 if `bound` is 0 */
int64_t rng_between(rng *random, int64_t low, int64_t high); /* inclusive */
bool rng_percent(rng *random, unsigned percent);
double rng_unit(rng *random); /* in [0, 1) */

/* At most `limit`, with every bit length equally likely. */
uint64_t rng_any_length(rng *random, uint64_t limit);

/* An index, in proportion to its weight. */
size_t rng_weighted(rng *random, const unsigned *weights, size_t count);

#define RNG_PICK(random, array) ((array)[rng_below(random, sizeof(array) / sizeof *(array))])
#define RNG_WEIGHTED(random, array) rng_weighted(random, array, sizeof(array) / sizeof *(array))

#endif
