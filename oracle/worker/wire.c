#include "worker/wire.h"

#include "worker/platform.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t mark[4] = {0xe8, 'x', 'q', 4};

static void reserve(wire *frame, size_t bytes) {
    if (bytes <= frame->capacity)
        return;
    frame->capacity = bytes + (bytes / 2);
    uint8_t *grown = realloc(frame->bytes, frame->capacity);
    if (!grown)
        platform_out_of_memory("exactq: cannot hold a worker's message");
    frame->bytes = grown;
}

static void begin(wire *frame, size_t length, bool reading) {
    reserve(frame, length);
    frame->length = length;
    frame->position = WIRE_HEADER_BYTES;
    frame->reading = reading;
    frame->overrun = frame->too_wide = false;
}

void wire_begin_writing(wire *frame) {
    begin(frame, WIRE_HEADER_BYTES, false);
}

void wire_end_writing(wire *frame) {
    frame->length = frame->position;
    uint32_t length = htole32((uint32_t)frame->length);
    memcpy(frame->bytes, mark, sizeof mark);
    memcpy(frame->bytes + sizeof mark, &length, sizeof length);
}

bool wire_begin_reading(wire *frame, const uint8_t header[WIRE_HEADER_BYTES]) {
    uint32_t length = 0;
    memcpy(&length, header + sizeof mark, sizeof length);
    length = le32toh(length);
    if (memcmp(header, mark, sizeof mark) != 0 || length < WIRE_HEADER_BYTES ||
        length > WIRE_MAX_BYTES)
        return false;
    begin(frame, length, true);
    return true;
}

bool wire_end_reading(const wire *frame) {
    return !frame->overrun && frame->position == frame->length;
}

void wire_free(wire *frame) {
    free(frame->bytes);
    *frame = (wire){0};
}

/* The next `count` values, aligned so that they can be used where they lie; NULL on an overrun. */
static uint8_t *advance(wire *frame, size_t count, size_t width) {
    size_t start = (frame->position + width - 1) & ~(width - 1);
    size_t limit = frame->reading ? frame->length : WIRE_MAX_BYTES;
    if (frame->overrun || count > limit || start + ((uint64_t)count * width) > limit) {
        frame->overrun = true;
        return NULL;
    }
    size_t end = start + (count * width);
    reserve(frame, end);
    while (frame->position < start)
        frame->bytes[frame->position++] = 0;
    frame->position = end;
    return frame->bytes + start;
}

/* Between the host's byte order and the frame's, either way. */
static void reorder(void *values, size_t count, size_t width) {
    if (BYTE_ORDER == LITTLE_ENDIAN)
        return;
    for (size_t i = 0; width == 2 && i < count; i++)
        ((uint16_t *)values)[i] = htole16(((uint16_t *)values)[i]);
    for (size_t i = 0; width == 4 && i < count; i++)
        ((uint32_t *)values)[i] = htole32(((uint32_t *)values)[i]);
    for (size_t i = 0; width == 8 && i < count; i++)
        ((uint64_t *)values)[i] = htole64(((uint64_t *)values)[i]);
}

/* Most of a frame is single fields, and under qemu a call to memcpy costs more than the rest. */
static void *copy(void *to, const void *from, size_t bytes) {
    switch (bytes) {
    case 1:
        return memcpy(to, from, 1);
    case 4:
        return memcpy(to, from, 4);
    case 8:
        return memcpy(to, from, 8);
    default:
        return memcpy(to, from, bytes);
    }
}

static void put(wire *frame, const void *values, size_t count, size_t width) {
    uint8_t *place = advance(frame, count, width);
    if (place && count)
        reorder(copy(place, values, count * width), count, width);
}

static const void *take(wire *frame, size_t count, size_t width) {
    uint8_t *place = advance(frame, count, width);
    if (place)
        reorder(place, count, width);
    return place;
}

void wire_values(wire *frame, void *values, size_t count, size_t width) {
    if (!frame->reading) {
        put(frame, values, count, width);
        return;
    }
    const void *place = take(frame, count, width);
    if (place && count)
        copy(values, place, count * width);
}

void wire_size(wire *frame, size_t *size) {
    uint64_t wide = *size;
    WIRE_FIELD(frame, wide);
    *size = (size_t)wide;
    frame->too_wide |= *size != wide;
}

void wire_text(wire *frame, char *text, size_t capacity) {
    size_t length = strlen(text);
    wire_size(frame, &length);
    if (length >= capacity) {
        frame->overrun = true;
        return;
    }
    wire_values(frame, text, length, 1);
    text[length] = '\0';
}

const void *wire_array(wire *frame, const void *values, size_t count, size_t width) {
    uint8_t present = values != NULL;
    WIRE_FIELD(frame, present);
    if (!present)
        return NULL;
    if (frame->reading)
        return take(frame, count, width);
    put(frame, values, count, width);
    return values;
}
