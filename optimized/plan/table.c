#include "plan/table.h"

enum { LINE_WORDS = TABLE_ALIGNMENT / 4 };

/* A cycle is a whole number of periods, and at least a batch long. Where each lane has its own
 * entry, a cycle of whole cache lines keeps the loads aligned, so a short period is repeated to
 * that. */
static size_t cycle_of(size_t period, size_t run) {
    size_t aligned = period;
    while (run == 1 && aligned % LINE_WORDS != 0 && aligned <= WINDOW_MAX_CYCLE)
        aligned *= 2;
    const size_t unit = aligned <= WINDOW_MAX_CYCLE ? aligned : period;
    return unit * divide_up(MAX_BATCH, unit);
}

table exactq_table_form(size_t columns, size_t count, size_t run, bool wraps) {
    if (count <= 1)
        return (table){{.cycle = SIZE_MAX, .run = SIZE_MAX}, columns, 1, count, 1, columns};

    /* spread() needs runs of 3 or more. Runs of 2 become runs of 1, with each entry written twice.
     */
    const size_t copies = run == 2 ? 2 : 1;
    table t = {
        .start.run = run / copies, .columns = columns, .entries = count * copies, .copies = copies};
    t.start.cycle = wraps ? cycle_of(t.entries, t.start.run) : SIZE_MAX;
    const size_t length = wraps ? t.start.cycle : t.entries;
    t.stride = divide_up(length, LINE_WORDS) * LINE_WORDS + TABLE_PADDING;
    t.words = columns * (uint64_t)t.stride + 2 * AHEAD_LENGTH;
    return t;
}

static void fill_ahead(int32_t *ahead, int32_t divisor) {
    /* The reciprocal is at most 2^-16 too large, so with i below 128 the quotient is less than
     * 2^-9 too large. A divisor of at most 64 leaves it 2^-6 short of the next whole number. */
    const int32_t reciprocal = (1 << 16) / divisor + 1;
    for (int32_t i = 0; i < AHEAD_LENGTH; i++) {
        ahead[i] = i * reciprocal >> 16;
        ahead[AHEAD_LENGTH + i] = i - ahead[i] * divisor;
    }
}

/* Repeats the entries to the end of each column, so that reading past them finds valid ones. */
static void finish(table *t, int32_t *memory) {
    const size_t stride = t->stride;
    for (size_t c = 0; c < COLUMNS - 1; c++)
        t->start.column[c] = memory + c * stride;
    /* Unoptimized kernels load every column, so the last must be readable even if it is left out.
     */
    t->start.column[COLUMNS - 1] = memory + (t->columns - 1) * stride;
    if (t->entries <= 1)
        return;
    for (int32_t *column = memory; column < memory + t->columns * stride; column += stride) {
        for (size_t filled = t->entries; filled < stride; filled *= 2)
            memcpy(column + filled, column, min_size(filled, stride - filled) * sizeof *column);
    }
    t->start.ahead = memory + t->columns * stride;
    if (t->start.run != 1)
        fill_ahead(memory + t->columns * stride, (int32_t)min_size(t->start.run, MAX_BATCH));
}

static void put(const table *t, int32_t *copies, int32_t value) {
    copies[0] = copies[t->copies - 1] = value;
}

void exactq_table_derive(table *t, int32_t *memory, const job *j, size_t first, derive_fn *derive) {
    for (size_t i = 0; i < t->entries; i += t->copies) {
        int32_t entry[COLUMNS] = {0};
        derive(j, first++, entry);
        for (size_t c = 0; c < COLUMNS - 1; c++)
            put(t, memory + c * t->stride + i, entry[c]);
        if (t->columns == COLUMNS)
            put(t, memory + (COLUMNS - 1) * t->stride + i, entry[COLUMNS - 1]);
    }
    finish(t, memory);
}

void exactq_table_copy(table *t, int32_t *memory, const table_position *from) {
    for (size_t c = 0; c < t->columns; c++)
        memcpy(memory + c * t->stride, from->column[c], t->entries * sizeof *memory);
    finish(t, memory);
}
