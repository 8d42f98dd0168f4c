/* The field-aware mutator. */
#ifndef FUZZ_ENGINE_MUTATE_H
#define FUZZ_ENGINE_MUTATE_H

#include "engine/scope.h"

/* Replaces an encoded input with a valid one in scope, and returns its size: by turns a fresh aimed
 * case, or this one with one thing changed. */
size_t mutate(const scope *calls, uint8_t *data, size_t size, size_t capacity, unsigned seed);

#endif
