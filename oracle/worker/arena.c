#include "worker/arena.h"

#include "worker/platform.h"
#include <endian.h>

#include <string.h>

enum { CANARY = 0xc3, CANARY_BYTES = 256 };

static void grow(arena *self, size_t bytes) {
    arena_free(self);
    self->capacity = (bytes + (bytes / 4) + GUARD_BYTES) / GUARD_BYTES * GUARD_BYTES;
    self->start = platform_map_guarded(self->capacity);
}

static size_t canaries_before(const arena *self) {
    size_t slack = (size_t)(self->data - self->start);
    return slack < CANARY_BYTES ? slack : CANARY_BYTES;
}

static size_t canaries_after(const arena *self) {
    size_t slack = self->capacity - (size_t)(self->data - self->start) - self->bytes;
    return slack < CANARY_BYTES ? slack : CANARY_BYTES;
}

void *arena_place(arena *self, size_t bytes, placement where) {
    size_t needed = bytes + where.gap + where.alignment;
    if (needed > self->capacity)
        grow(self, needed);
    size_t offset =
        where.at_start ? where.gap + where.alignment - 1 : self->capacity - where.gap - bytes;
    self->data = self->start + (offset & ~(where.alignment - 1));
    self->bytes = bytes;
    memset(self->data - canaries_before(self), CANARY, canaries_before(self));
    memset(self->data + bytes, CANARY, canaries_after(self));
    return self->data;
}

void arena_free(arena *self) {
    if (self->start)
        platform_unmap_guarded(self->start, self->capacity);
    *self = (arena){0};
}

bool bytes_equal(const void *first, const void *second, size_t count) {
    if (BYTE_ORDER == LITTLE_ENDIAN)
        return count == 0 || memcmp(first, second, count) == 0;
    const uint8_t *a = first;
    const uint8_t *b = second;
    uint64_t differing = 0;
    size_t i = 0;
    for (uint64_t words[2]; i + sizeof *words <= count; i += sizeof *words) {
        memcpy(&words[0], a + i, sizeof *words);
        memcpy(&words[1], b + i, sizeof *words);
        differing |= words[0] ^ words[1];
    }
    for (; i < count; i++)
        differing |= a[i] ^ b[i];
    return !differing;
}

static const uint8_t *first_damage(const uint8_t *canaries, size_t count) {
    if (count == 0 || (*canaries == CANARY && bytes_equal(canaries, canaries + 1, count - 1)))
        return NULL;
    while (*canaries == CANARY)
        canaries++;
    return canaries;
}

const uint8_t *arena_damage(const arena *self) {
    const uint8_t *damage = first_damage(self->data - canaries_before(self), canaries_before(self));
    return damage ? damage : first_damage(self->data + self->bytes, canaries_after(self));
}

bool arena_holds(const arena *self, uintptr_t address) {
    uintptr_t mapping = (uintptr_t)self->start - GUARD_BYTES;
    return self->start && address - mapping < self->capacity + (2 * (size_t)GUARD_BYTES);
}
