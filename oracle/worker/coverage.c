#include "worker/coverage.h"

#include <stdio.h>
#include <string.h>

enum { MAX_EDGES = 1 << 14, MAX_PAIRS = 512, SITE_SLOTS = 1 << 12, MAX_UNDEFINED = 64 };

static uint8_t *counters, *counters_end;
static uint32_t edges[MAX_EDGES];
static uint64_t operands[2 * MAX_PAIRS];
static size_t pair_count;
/* A comparison in a loop would flood the table, so each place reports once a call. */
static uint32_t call_number = 1, last_call_at_site[SITE_SLOTS];

static undefined_event undefined[MAX_UNDEFINED];
static struct {
    const void *site;
    const char *kind;
} undefined_at[MAX_UNDEFINED];
static size_t undefined_count;

void coverage_note_undefined(const void *site, const char *kind, const char *file, uint32_t line,
                             bool is_harmless) {
    enum { MOST_PATH_BYTES = 160 };
    for (size_t i = 0; i < undefined_count; i++)
        if (undefined_at[i].site == site && undefined_at[i].kind == kind)
            return;
    if (undefined_count == MAX_UNDEFINED)
        return;
    undefined_at[undefined_count].site = site;
    undefined_at[undefined_count].kind = kind;
    undefined_event *event = &undefined[undefined_count++];
    const size_t length = file ? strlen(file) : 0;
    const char *shown = length > MOST_PATH_BYTES ? file + length - MOST_PATH_BYTES : file;
    (void)snprintf(event->text, sizeof event->text, "%s, at %s:%lu", kind, shown ? shown : "?",
                   (unsigned long)line);
    event->is_harmless = is_harmless;
}

static size_t collect_counters(uint8_t *begin, const uint8_t *end, size_t count) {
    for (uint8_t *counter = begin; counter < end; counter++) {
        if (*counter && count < MAX_EDGES)
            edges[count++] = (uint32_t)(counter - counters) << 8 | *counter;
        *counter = 0;
    }
    return count;
}

static uint64_t word_at(const uint8_t *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

feedback coverage_collect(void) {
    enum { WORD = sizeof(uint64_t), BLOCK = 16 * WORD };
    size_t count = 0;
    uint8_t *next = counters;
    /* Nearly all are 0, so they are skipped a block at a time, and then a word at a time. */
    for (; counters_end - next >= BLOCK; next += BLOCK) {
        uint64_t any = 0;
        for (size_t i = 0; i < BLOCK; i += WORD)
            any |= word_at(next + i);
        for (size_t i = 0; any && i < BLOCK; i += WORD)
            if (word_at(next + i))
                count = collect_counters(next + i, next + i + WORD, count);
    }
    feedback seen = {edges,     collect_counters(next, counters_end, count),
                     operands,  pair_count,
                     undefined, undefined_count};
    pair_count = undefined_count = 0;
    call_number++;
    return seen;
}

static inline void record(const void *site, uint64_t first, uint64_t second) {
    uint32_t *last_call = &last_call_at_site[((uintptr_t)site >> 1) % SITE_SLOTS];
    if (*last_call == call_number || first == second || pair_count == MAX_PAIRS)
        return;
    *last_call = call_number;
    operands[2 * pair_count] = first;
    operands[(2 * pair_count) + 1] = second;
    pair_count++;
}

/* The compiler calls these by reserved names, which the labels give them. */
void on_counters(uint8_t *begin, uint8_t *end) __asm__("__sanitizer_cov_8bit_counters_init");
void on_switch(uint64_t value, const uint64_t *table) __asm__("__sanitizer_cov_trace_switch");

void on_counters(uint8_t *begin, uint8_t *end) {
    counters = begin;
    counters_end = end;
}

/* The table holds the count of cases, their width, then the cases in rising order. */
void on_switch(uint64_t value, const uint64_t *table) {
    const uint64_t *cases = table + 2;
    size_t above = 0;
    while (above + 1 < table[0] && cases[above] <= value)
        above++;
    record(__builtin_return_address(0), cases[above], value);
}

#define COMPARISON_HOOK(name, type)                                                                \
    void on_##name(type first, type second) __asm__("__sanitizer_cov_trace_" #name);               \
    void on_##name(type first, type second) {                                                      \
        record(__builtin_return_address(0), first, second);                                        \
    }

COMPARISON_HOOK(cmp1, uint8_t)
COMPARISON_HOOK(cmp2, uint16_t)
COMPARISON_HOOK(cmp4, uint32_t)
COMPARISON_HOOK(cmp8, uint64_t)
COMPARISON_HOOK(const_cmp1, uint8_t)
COMPARISON_HOOK(const_cmp2, uint16_t)
COMPARISON_HOOK(const_cmp4, uint32_t)
COMPARISON_HOOK(const_cmp8, uint64_t)
