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
    t.start.has_three_entries = wraps && t.entries == 3 && t.start.run == 1;
    t.start.cycle = wraps ? cycle_of(t.entries, t.start.run) : SIZE_MAX;
    const size_t length = wraps ? t.start.cycle : t.entries;
    t.stride = divide_up(length, LINE_WORDS) * LINE_WORDS + TABLE_PADDING;
    t.words = columns * (uint64_t)t.stride + 2 * AHEAD_LENGTH;
    return t;
}

static void fill_ahead(int32_t *ahead, uint16_t divisor) {
    /* The reciprocal is at most 2^-16 too large, so with i below 128 the quotient is less than
     * 2^-9 too large. A divisor of at most 64 leaves it 2^-6 short of the next whole number. */
    const uint16_t reciprocal = (uint16_t)((1 << 16) / divisor + 1);
    /* In 16 bits, compilers do this in vectors on every CPU. */
    for (uint16_t i = 0; i < (uint16_t)AHEAD_LENGTH; i++) {
        const uint16_t quotient = (uint16_t)((uint32_t)i * reciprocal >> 16);
        ahead[i] = quotient;
        ahead[AHEAD_LENGTH + i] = (uint16_t)(i - quotient * divisor);
    }
}

/* Repeats the entries to the end of a column, so that reading past them finds valid ones. */
static void repeat_entries(const table *t, int32_t *column) {
    for (size_t filled = t->entries; filled < t->stride; filled *= 2)
        memcpy(column + filled, column, min_size(filled, t->stride - filled) * sizeof *column);
}

static void set_start(table *t, int32_t *memory) {
    for (size_t c = 0; c < COLUMNS - 1; c++)
        t->start.column[c] = memory + c * t->stride;
    /* Unoptimized kernels load every column, so the last must be readable even if it is left out.
     */
    t->start.column[COLUMNS - 1] = memory + (t->columns - 1) * t->stride;
    if (t->entries <= 1)
        return;
    t->start.ahead = memory + t->columns * t->stride;
    if (t->start.run != 1)
        fill_ahead(memory + t->columns * t->stride, (uint16_t)min_size(t->start.run, MAX_BATCH));
}

static void finish(table *t, int32_t *memory) {
    for (size_t c = 0; t->entries > 1 && c < t->columns; c++)
        repeat_entries(t, memory + c * t->stride);
    set_start(t, memory);
}

static void fill_zero_points(int32_t *restrict column, const job *j, size_t first, size_t count,
                             int32_t moved_by) {
    if (j->desc.zero_point_count > 1) {
        const int32_t *zero_points = j->desc.zero_point + first;
        for (size_t i = 0; i < count; i++)
            column[i] = zero_points[i] + moved_by;
    } else {
        const int32_t zero_point = zero_point_of(j, 0) + moved_by;
        for (size_t i = 0; i < count; i++)
            column[i] = zero_point;
    }
}

/* Columns that no core reads are not filled, and stand for the scales'. */
static void derive_columns(table *t, int32_t *memory, const job *j, size_t first,
                           const pipeline *p) {
    const column_recipe *recipe = &p->by_column;
    int32_t *zeros = memory + recipe->zero_column * t->stride;
    int32_t *scales = memory + SCALE * t->stride;
    int32_t *lows = memory + SCALE_LOW * t->stride;
    fill_zero_points(zeros, j, first, t->entries, recipe->zero_moved_by);
    repeat_entries(t, zeros);
    memcpy(scales, j->desc.scale + first, t->entries * sizeof *scales);
    /* The last register is filled up with valid scales. */
    for (size_t i = t->entries; i % MAX_LANES != 0; i++)
        scales[i] = scales[0];
    set_start(t, memory);
    for (size_t c = 0; c < COLUMNS; c++)
        t->start.column[c] = scales;
    t->start.column[recipe->zero_column] = zeros;
    if (recipe->scale == SCALE_INVERTED) {
        p->kernels->invert_scales(scales, t->entries);
    } else if (recipe->scale == SCALE_SPLIT) {
        p->kernels->split_reciprocals(scales, lows, t->entries);
        repeat_entries(t, lows);
        t->start.column[SCALE_LOW] = lows;
    }
    repeat_entries(t, scales);
}

static void put(const table *t, int32_t *copies, int32_t value) {
    copies[0] = copies[t->copies - 1] = value;
}

void exactq_table_derive(table *t, int32_t *memory, const job *j, size_t first, const pipeline *p) {
    if (t->entries >= MAX_LANES && t->copies == 1 && p->by_column.scale != NOT_BY_COLUMN) {
        derive_columns(t, memory, j, first, p);
        return;
    }
    for (size_t i = 0; i < t->entries; i += t->copies) {
        int32_t entry[COLUMNS] = {0};
        p->derive(j, first++, entry);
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
