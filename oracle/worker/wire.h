/* A frame of little-endian values. The same calls write a frame or read it back, so each message is
 * described once and the two ends cannot drift apart. */
#ifndef ORACLE_WORKER_WIRE_H
#define ORACLE_WORKER_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A frame starts with a mark, which holds the protocol's version, and its own length. */
enum { WIRE_HEADER_BYTES = 8, WIRE_MAX_BYTES = 1 << 30 };

/* All zeros is an empty one. Running out of memory exits with 2. */
typedef struct wire {
    uint8_t *bytes;
    size_t capacity, length, position;
    bool reading;
    bool overrun;  /* a read went past the frame, or a write past WIRE_MAX_BYTES */
    bool too_wide; /* a size that was read does not fit this machine's size_t */
} wire;

void wire_begin_writing(wire *frame);
void wire_end_writing(wire *frame);

/* Makes room for a frame with this header, or returns false if it is no header of ours. The caller
 * then puts the rest, up to `length`, after the header in `bytes`. */
bool wire_begin_reading(wire *frame, const uint8_t header[WIRE_HEADER_BYTES]);

/* Whether the frame held exactly what was read from it. */
bool wire_end_reading(const wire *frame);

void wire_free(wire *frame);

/* Copies `count` values of `width` bytes each, to the frame or from it. */
void wire_values(wire *frame, void *values, size_t count, size_t width);
#define WIRE_FIELD(frame, field) wire_values((frame), &(field), 1, sizeof(field))

void wire_size(wire *frame, size_t *size);
void wire_text(wire *frame, char *text, size_t capacity);

/* An array that may be NULL. Writing returns `values`; reading returns its place in the frame. */
const void *wire_array(wire *frame, const void *values, size_t count, size_t width);

#endif
