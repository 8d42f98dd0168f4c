#include "plan/execute.h"

#define NOINLINE __attribute__((noinline)) /* keeps a large frame out of the common path */

enum { MAX_UNIT = 2 * MAX_STEP, LONG_RANGE = 8192, LONG_RUN = 512 };

static cursor cursor_at(const cursor *start, size_t offset) {
    cursor at = *start;
    at.left = at.run - offset;
    if (offset >= at.run) {
        at.entry = offset / at.run % at.lap; // NOLINT(*.DivideZero): no table has a run of 0
        at.left = at.run - offset % at.run;
    }
    return at;
}

NOINLINE static void run_pipeline(const recipe *r, stage_call call) {
    _Alignas(TABLE_ALIGNMENT) int32_t tiles[2][TILE_BYTES / 4];
    void *const y = call.y;
    for (size_t i = 0; i < r->stage_count; i++) {
        call.y = i + 1 == r->stage_count ? y : tiles[i % 2];
        r->kernels->stages[r->stages[i]](&call);
        call.x = call.y;
    }
}

static void run_stages(const recipe *r, const stage_call *call) {
    if (r->stage_count == 1)
        r->kernels->stages[r->stages[0]](call);
    else
        run_pipeline(r, *call);
}

/* Leaves the neighbours in a shared byte as they are. */
static void copy_elements(char *to, size_t to_index, const char *from, size_t from_index,
                          size_t count, unsigned bits) {
    if (bits >= 8) {
        memcpy(to + to_index * (bits / 8), from + from_index * (bits / 8), count * (bits / 8));
        return;
    }
    const size_t per_byte = 8 / bits;
    const unsigned mask = (1U << bits) - 1;
    for (size_t source = from_index, target = to_index; source < from_index + count;
         source++, target++) {
        const unsigned value = // NOLINTNEXTLINE(*.UndefinedBinaryOperatorResult): stages wrote it
            (uint8_t)from[source / per_byte] >> (source % per_byte * bits) & mask;
        const size_t place = target % per_byte * bits;
        to[target / per_byte] =
            (char)(((uint8_t)to[target / per_byte] & ~(mask << place)) | value << place);
    }
}

/* Kernels take a whole number of these. */
static size_t unit_of(const recipe *r) {
    return r->kernels->step * r->constants.per_nibble;
}

/* Less than a unit goes through the same kernels, by way of a padded copy. */
NOINLINE static void run_padded(const job *j, cursor at, size_t begin, size_t count) {
    const recipe *r = j->recipe;
    _Alignas(TABLE_ALIGNMENT) char x[MAX_UNIT * 8];
    _Alignas(TABLE_ALIGNMENT) char y[MAX_UNIT * 4];
    memset(x, 0, bytes_of(unit_of(r), r->in_bits));
    copy_elements(x, 0, j->x, begin, count, r->in_bits);
    run_stages(r, &(stage_call){x, y, unit_of(r), &r->constants, at, false});
    copy_elements(j->y, begin, y, 0, count, r->out_bits);

    const size_t end = begin + count;
    const size_t used_bits = end % 8 * r->out_bits % 8;
    if (end == j->shape->elements && used_bits != 0) {
        uint8_t *last = (uint8_t *)j->y + bytes_of(end, r->out_bits) - 1;
        *last &= (uint8_t)((1U << used_bits) - 1);
    }
}

/* Whether the output of a range should start on a register. Streaming needs that. Words gain from
 * it, unless runs are short: their tables and blocks would then be out of step, which costs more.
 */
static bool is_worth_aligning(const job *j, span range) {
    const bool words_gain = j->recipe->out_bits == 32 && j->shape->run >= LONG_RUN;
    return (words_gain || j->recipe->streams) && range.end - range.begin >= LONG_RANGE;
}

/* Elements to do first, so that the rest starts on a byte, or on a register. */
static size_t head_of(const job *j, span range, bool aligns) {
    const recipe *r = j->recipe;
    size_t head = 0;
    if (aligns) {
        const size_t width = r->out_bits / 8;
        const size_t register_bytes = 4 * r->kernels->step / STEP_REGISTERS;
        head = ((0 - (uintptr_t)(j->y + width * range.begin)) & (register_bytes - 1)) / width;
    }
    const size_t narrowest = min_size(r->in_bits, r->out_bits);
    while ((range.begin + head) * narrowest % 8 != 0)
        head++;
    return min_size(head, range.end - range.begin);
}

void exactq_execute(const job *j, const cursor *start, size_t origin, span range) {
    const recipe *r = j->recipe;
    size_t i = range.begin;
    const bool aligns = is_worth_aligning(j, range);
    const size_t head = head_of(j, range, aligns);
    if (head != 0)
        run_padded(j, cursor_at(start, i - origin), i, head);
    i += head;

    const bool streams_bytes = aligns && r->out_bits == 8;
    const size_t body_end = range.end - ((range.end - i) & (unit_of(r) - 1));
    while (i < body_end) {
        const stage_call call = {
            j->x + bytes_of(i, r->in_bits),     j->y + bytes_of(i, r->out_bits),
            min_size(body_end - i, r->stretch), &r->constants,
            cursor_at(start, i - origin),       streams_bytes};
        run_stages(r, &call);
        i += call.count;
    }
    if (i < range.end)
        run_padded(j, cursor_at(start, i - origin), i, range.end - i);
}

void exactq_execute_window(const job *j, size_t group, size_t first, size_t count,
                           const exactq_desc *desc, size_t index) {
    _Alignas(TABLE_ALIGNMENT) int32_t memory[WINDOW_WORDS];
    const geometry *shape = j->shape;
    table t = exactq_table_form(count, shape->run, true);
    exactq_table_derive(&t, memory, desc, index, j->recipe->derive);

    const span all = exactq_group_span(shape, group);
    if (count == shape->period) {
        exactq_execute(j, &t.start, all.begin, all);
        return;
    }
    const size_t begin = first * shape->run;
    const size_t end = begin + min_size(count * shape->run, shape->row_length - begin);
    for (size_t row = all.begin; row < all.end; row += shape->row_length)
        exactq_execute(j, &t.start, row + begin, (span){row + begin, row + end});
}
