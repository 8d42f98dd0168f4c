/* A fuzzer's input: one call and its modifiers, as bytes that mean the same on every host.
 * They hold the call itself, never the generator's choices, so changing the generator leaves stored
 * inputs as they were. docs/internals.md gives the layout; a change to it needs a new version. */
#ifndef FUZZ_ENGINE_INPUT_H
#define FUZZ_ENGINE_INPUT_H

#include "case/case.h"

enum { INPUT_VERSION = 2, INPUT_MAX_ELEMENTS = 1 << 17, INPUT_MAX_BYTES = 1 << 20 };

/* False, with the cause, unless they hold a call that the reference accepts. Spare bytes are fine.
 */
bool input_decode(const uint8_t *bytes, size_t size, test_case *input, message *error);

/* Returns the size, or 0 if the input does not fit. */
size_t input_encode(const ref_call *call, modifiers how, uint8_t *bytes, size_t capacity);

/* For input_decode: the reader of version 1, and what both versions ask of a call's attributes. */
bool input_read_version_1(const uint8_t *bytes, size_t size, test_case *input);
bool input_takes_attributes(const ref_call *call);

#endif
