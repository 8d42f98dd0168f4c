/* What the code under test tells the fuzzer: which edges ran, and what it compared values with. */
#ifndef FUZZ_ENGINE_STEERING_H
#define FUZZ_ENGINE_STEERING_H

#include "generate/rng.h"
#include "target/feedback.h"

/* Shows libFuzzer a worker's coverage, apart from that of the other slots, and keeps its operands.
 */
void steering_take(size_t slot, const feedback *seen);

/* Keeps an operand of a comparison made in this process. */
void steering_keep(uint64_t operand);

/* One of the operands kept so far, or 0. */
uint32_t steering_operand(rng *random);

#endif
