#include "plan/execute.h"

#define NOINLINE __attribute__((noinline)) /* keeps a large frame out of the common path */

enum { MAX_UNIT = 2 * MAX_BATCH, LONG_RANGE = 8192, LONG_RUN = 512 };

static table_position position_at(const table_position *start, size_t offset) {
    table_position at = *start;
    at.left = at.run - offset;
    if (offset >= at.run) {
        at.entry = offset / at.run % at.cycle; // NOLINT(*.DivideZero): no table has a run of 0
        at.left = at.run - offset % at.run;
    }
    return at;
}

NOINLINE static void run_through_tiles(const pipeline *p, stage_call call) {
    _Alignas(TABLE_ALIGNMENT) int32_t tiles[2][TILE_BYTES / 4];
    void *const y = call.y;
    for (size_t i = 0; i < p->stage_count; i++) {
        call.y = i + 1 == p->stage_count ? y : tiles[i % 2];
        p->kernels->stages[p->stages[i]](&call);
        call.x = call.y;
    }
}

void exactq_run_stages(const pipeline *p, const stage_call *call) {
    if (p->stage_count == 1)
        p->kernels->stages[p->stages[0]](call);
    else
        run_through_tiles(p, *call);
}

void exactq_copy_elements(char *to, size_t to_index, const char *from, size_t from_index,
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

/* Less than a unit goes through the same kernels, by way of a copy that is filled up with zeros. */
NOINLINE static void run_partial(const execution *e, table_position at, size_t begin,
                                 size_t count) {
    const pipeline *p = e->pipeline;
    _Alignas(TABLE_ALIGNMENT) char x[MAX_UNIT * 8];
    _Alignas(TABLE_ALIGNMENT) char y[MAX_UNIT * 4];
    memset(x, 0, bytes_of(unit_of(p), p->in_bits));
    exactq_copy_elements(x, 0, e->x, begin, count, p->in_bits);
    exactq_run_stages(p, &(stage_call){x, y, unit_of(p), &p->constants, at, false});
    exactq_copy_elements(e->y, begin, y, 0, count, p->out_bits);

    const size_t end = begin + count;
    const size_t used_bits = end % 8 * p->out_bits % 8;
    if (e->first + end == e->shape->elements && used_bits != 0) {
        uint8_t *last = (uint8_t *)e->y + bytes_of(end, p->out_bits) - 1;
        *last &= (uint8_t)((1U << used_bits) - 1);
    }
}

/* Whether to do a few elements first, so that the rest of the output is aligned to a register.
 * Streaming needs that, and 32-bit outputs are faster for it. With short runs it costs more than it
 * gains, since batches would no longer start where runs do. */
static bool is_worth_aligning(const execution *e, span range) {
    const bool words_gain = e->pipeline->out_bits == 32 && e->shape->run >= LONG_RUN;
    return (words_gain || e->pipeline->streams) && range.end - range.begin >= LONG_RANGE;
}

/* Elements to do first, so that the rest starts on a byte, or on a register. */
static size_t head_of(const execution *e, span range, bool aligns) {
    const pipeline *p = e->pipeline;
    size_t head = 0;
    if (aligns) {
        const size_t width = p->out_bits / 8;
        const size_t register_bytes = 4 * lane_count(p->kernels);
        head = ((0 - (uintptr_t)(e->y + width * range.begin)) & (register_bytes - 1)) / width;
    }
    const size_t narrowest = min_size(p->in_bits, p->out_bits);
    while ((range.begin + head) * narrowest % 8 != 0)
        head++;
    return min_size(head, range.end - range.begin);
}

static void run_range(const execution *e, const table_position *start, size_t origin, span range) {
    const pipeline *p = e->pipeline;
    size_t i = range.begin;
    const bool aligns = is_worth_aligning(e, range);
    const size_t head = head_of(e, range, aligns);
    if (head != 0)
        run_partial(e, position_at(start, i - origin), i, head);
    i += head;

    const bool streams_bytes = aligns && p->out_bits == 8;
    const size_t body_end = range.end - ((range.end - i) & (unit_of(p) - 1));
    while (i < body_end) {
        const stage_call call = {e->x + bytes_of(i, p->in_bits),  e->y + bytes_of(i, p->out_bits),
                                 min_size(body_end - i, p->tile), &p->constants,
                                 position_at(start, i - origin),  streams_bytes};
        exactq_run_stages(p, &call);
        i += call.count;
    }
    if (i < range.end)
        run_partial(e, position_at(start, i - origin), i, range.end - i);
}

void exactq_execute_dense(const execution *e, const table_position *start, size_t origin,
                          span range) {
    while (range.begin < range.end) {
        span part = range;
        if (e->pipeline->takes_one_set)
            part.end = range.begin + min_size(position_at(start, range.begin - origin).left,
                                              range.end - range.begin);
        run_range(e, start, origin, part);
        range.begin = part.end;
    }
}

void exactq_execute(const execution *e, const table_position *start, size_t origin, span range) {
    if (has_padding(e->shape))
        exactq_execute_strided(e, start, origin, range);
    else
        exactq_execute_dense(e, start, origin, range);
}

void exactq_execute_window(const execution *e, size_t group, size_t first, size_t count,
                           const job *j, size_t index) {
    _Alignas(TABLE_ALIGNMENT) int32_t memory[WINDOW_WORDS];
    const geometry *shape = e->shape;
    table t = exactq_table_form(columns_of(j), count, shape->run, true);
    exactq_table_derive(&t, memory, j, index, e->pipeline);

    const span all = exactq_group_span(shape, group);
    if (count == shape->period) {
        exactq_execute(e, &t.start, all.begin, all);
        return;
    }
    const size_t begin = first * shape->run;
    const size_t end = begin + min_size(count * shape->run, shape->line_length - begin);
    for (size_t line = all.begin; line < all.end; line += shape->line_length)
        exactq_execute(e, &t.start, line + begin, (span){line + begin, line + end});
}
