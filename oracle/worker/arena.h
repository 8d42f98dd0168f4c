/* One buffer between two guard regions, with canaries in the slack around it. The mapping stays
 * from call to call, and only grows. All zeros is an empty arena. */
#ifndef ORACLE_WORKER_ARENA_H
#define ORACLE_WORKER_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct arena {
    uint8_t *start;
    size_t capacity;
    uint8_t *data;
    size_t bytes;
} arena;

typedef struct placement {
    bool at_start;    /* next to the guard before it, rather than the one after */
    size_t gap;       /* bytes from that guard; alignment may widen it */
    size_t alignment; /* a power of two */
} placement;

/* Exits with 2 if memory runs out. */
void *arena_place(arena *self, size_t bytes, placement where);
void arena_free(arena *self);

/* The first canary that was overwritten, or NULL. */
const uint8_t *arena_damage(const arena *self);

/* Whether the address is in the mapping, guards included. */
bool arena_holds(const arena *self, uintptr_t address);

/* memcmp would do, but qemu runs s390x's a byte at a time, which took half of a worker's time. */
bool bytes_equal(const void *first, const void *second, size_t count);

#endif
