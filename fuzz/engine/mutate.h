/* The mutator, and what steers it: which edges ran, and what the code compared values with. */
#ifndef FUZZ_ENGINE_MUTATE_H
#define FUZZ_ENGINE_MUTATE_H

#include "generate/generate.h"
#include "worker/feedback.h"

/* An aimed call of any op and dialect in `calls.within`; false, with the cause, if there is none.
 */
bool generate_any(rng *random, generator_options calls, ref_call *call, message *error);

/* Replaces an encoded input with such a call, and returns its size: by turns a fresh one, or this
 * one with one thing changed. */
size_t mutate(const generator_options *calls, uint8_t *data, size_t size, size_t capacity,
              unsigned seed);

/* Shows libFuzzer one target's coverage, apart from the others', and keeps its operands. */
void steering_take(size_t target_index, const feedback *seen);

/* Keeps an operand of a comparison made in this process; gives one of those kept so far, or 0. */
void steering_keep(uint64_t operand);
uint32_t steering_operand(rng *random);

#endif
