/* The field-aware mutator. */
#ifndef FUZZ_ENGINE_MUTATE_H
#define FUZZ_ENGINE_MUTATE_H

#include "engine/call_filter.h"

/* Replaces an encoded input with a valid one that the filter allows, and returns its size: by turns
 * a fresh aimed case, or this one with one thing changed. */
size_t mutate(const call_filter *calls, uint8_t *data, size_t size, size_t capacity, unsigned seed);

#endif
