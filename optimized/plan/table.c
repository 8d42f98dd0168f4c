#include "plan/table.h"

enum { LINE_WORDS = TABLE_ALIGNMENT / 4 };

/* Whole periods, at least a step long. Loads of an entry a lane stay aligned if the lap is also
 * whole cache lines, which short periods can afford. */
static size_t lap_of(size_t period, size_t run) {
    size_t aligned = period;
    while (run == 1 && aligned % LINE_WORDS != 0 && aligned <= WINDOW_MAX_LAP)
        aligned *= 2;
    const size_t unit = aligned <= WINDOW_MAX_LAP ? aligned : period;
    return unit * divide_up(MAX_STEP, unit);
}

table exactq_table_form(size_t count, size_t run, bool wraps) {
    if (count <= 1)
        return (table){{.lap = SIZE_MAX, .run = SIZE_MAX}, 1, count, 1, COLUMNS};

    /* spread() cannot keep up with a new set every second lane, so write each twice. */
    const size_t copies = run == 2 ? 2 : 1;
    table t = {.start.run = run / copies, .entries = count * copies, .copies = copies};
    t.start.lap = wraps ? lap_of(t.entries, t.start.run) : SIZE_MAX;
    const size_t length = wraps ? t.start.lap : t.entries;
    t.stride = divide_up(length, LINE_WORDS) * LINE_WORDS + TABLE_PADDING;
    t.words = COLUMNS * t.stride + 2 * AHEAD_LENGTH;
    return t;
}

static void fill_ahead(int32_t *ahead, int32_t divisor) {
    /* Exact for these few small dividends, and cheaper than dividing each. */
    const int32_t reciprocal = (1 << 16) / divisor + 1;
    for (int32_t i = 0; i < AHEAD_LENGTH; i++) {
        ahead[i] = i * reciprocal >> 16;
        ahead[AHEAD_LENGTH + i] = i - ahead[i] * divisor;
    }
}

/* Repeats the entries to the end of each column, so that reading past them finds valid ones. */
static void finish(table *t, int32_t *memory) {
    const size_t stride = t->stride;
    for (size_t c = 0; c < COLUMNS; c++)
        t->start.column[c] = memory + c * stride;
    if (t->entries <= 1)
        return;
    for (int32_t *column = memory; column < memory + COLUMNS * stride; column += stride) {
        for (size_t filled = t->entries; filled < stride; filled *= 2)
            memcpy(column + filled, column, min_size(filled, stride - filled) * sizeof *column);
    }
    t->start.ahead = memory + COLUMNS * stride;
    if (t->start.run != 1)
        fill_ahead(memory + COLUMNS * stride, (int32_t)min_size(t->start.run, MAX_STEP));
}

void exactq_table_derive(table *t, int32_t *memory, const exactq_desc *desc, size_t first,
                         derive_fn *derive) {
    for (size_t i = 0; i < t->entries; i += t->copies) {
        int32_t entry[COLUMNS] = {0};
        derive(desc, first++, entry);
        for (size_t c = 0; c < COLUMNS; c++) {
            int32_t *copies = memory + c * t->stride + i;
            copies[0] = copies[t->copies - 1] = entry[c];
        }
    }
    finish(t, memory);
}

void exactq_table_copy(table *t, int32_t *memory, const cursor *from) {
    for (size_t c = 0; c < COLUMNS; c++)
        memcpy(memory + c * t->stride, from->column[c], t->entries * sizeof *memory);
    finish(t, memory);
}
