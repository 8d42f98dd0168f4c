/* A fuzzer's input: one call and its modifiers, as bytes that mean the same on every host.
 * They hold the call itself, never the generator's choices, so changing the generator leaves stored
 * inputs as they were. A change of layout needs a new INPUT_VERSION. */
#ifndef FUZZ_ENGINE_INPUT_H
#define FUZZ_ENGINE_INPUT_H

#include "case/case.h"
#include "target/modifiers.h"

enum { INPUT_VERSION = 1, INPUT_MAX_ELEMENTS = 1 << 17, INPUT_MAX_BYTES = 1 << 20 };

typedef struct fuzz_input {
    ref_call call;
    modifiers how;
} fuzz_input;

/* False unless the bytes hold, in this version, a call that the reference accepts. Missing
 * parameters and elements read as 0, and spare bytes are ignored. call_free releases the call. */
bool input_decode(const uint8_t *bytes, size_t size, fuzz_input *input);

/* Why input_decode returned false. */
message input_refusal(const uint8_t *bytes, size_t size);

/* Returns the size, or 0 if the input does not fit. */
size_t input_encode(const fuzz_input *input, uint8_t *bytes, size_t capacity);

#endif
