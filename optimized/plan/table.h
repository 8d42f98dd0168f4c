/* Building the parameter tables that kernels read. */
#ifndef EXACTQ_PLAN_TABLE_H
#define EXACTQ_PLAN_TABLE_H

#include "plan/pipeline.h"

enum {
    TABLE_ALIGNMENT = 64,
    TABLE_PADDING = 2 * MAX_BATCH,
    WINDOW = 256, /* parameter sets that a table on the stack holds */
    WINDOW_MAX_CYCLE = 576,
    WINDOW_WORDS = COLUMNS * (WINDOW_MAX_CYCLE + TABLE_PADDING) + 2 * AHEAD_LENGTH
};

typedef struct table {
    table_position start; /* at the first element */
    size_t columns;
    size_t stride;  /* from one column to the next */
    size_t entries; /* before any are repeated */
    size_t copies;  /* of each parameter set, side by side */
    uint64_t words; /* of memory, which may be more than a 32-bit CPU can address */
} table;

/* Only the cores for a difference that may not fit int32 read the last column. */
static inline size_t columns_of(const job *j) {
    return COLUMNS - !j->has_wide_difference;
}

/* The form of a table of `count` sets that each serve `run` elements; it has no memory yet. If it
 * `wraps`, the first set follows the last. */
table exactq_table_form(size_t columns, size_t count, size_t run, bool wraps);

/* Fills `memory` from the job's parameter sets, starting with set `first`. */
void exactq_table_derive(table *t, int32_t *memory, const job *j, size_t first, const pipeline *p);

/* Fills `memory` from another table's entries, starting at `from`. */
void exactq_table_copy(table *t, int32_t *memory, const table_position *from);

/* The start of a table of one parameter set. */
static inline table_position position_of_one(const int32_t entry[COLUMNS]) {
    return (table_position){{entry, entry + 1, entry + 2, entry + 3, entry + 4},
                            .cycle = SIZE_MAX,
                            .run = SIZE_MAX,
                            .left = SIZE_MAX};
}

/* The start of the table that begins `entries` further on. */
static inline table_position position_after(table_position start, size_t entries) {
    for (size_t c = 0; c < COLUMNS; c++)
        start.column[c] += entries;
    return start;
}

#endif
