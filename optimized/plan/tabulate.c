#include "plan/tabulate.h"

#include "plan/forms.h"
#include "plan/table.h"

enum { LINE_REPAID = 8192 }; /* elements, in a call without a plan */

/* Any number is safe, since fit_line checks. This one is at most 2^20, so its multiples fit int32.
 */
static double slope_of(const job *j) {
    if (!j->variant->factor)
        return ratio_f32_of(j, 0) < TABLE_BYTES ? ratio_f64_of(j, 0) : 0;
    const fixed_point f = j->variant->factor(j, 0);
    return f.multiplier * (double)f32_of_bits((127 - 31 + clamp(f.shift, -40, 20)) << 23);
}

/* Sets the row's start and carries, or returns false if it has none. Its outputs less the columns'
 * must take at most two values, which are neighbours modulo 256. */
static bool fit_row(const uint8_t outputs[TABLE_BYTES], int row, byte_line *line) {
    unsigned above = 0;
    unsigned below = 0;
    int start = -1;
    for (int column = 0; column < ROW_BYTES; column++) {
        const int byte = row * ROW_BYTES + column;
        const int8_t place = (int8_t)(byte ^ line->flipped);
        if (place < line->first || place > line->last)
            continue;
        const uint8_t rest = (uint8_t)(outputs[byte] - line->columns[column]);
        start = start < 0 ? rest : start;
        const int8_t step = (int8_t)(rest - start);
        above |= (unsigned)(step != 0 && step != -1) << column;
        below |= (unsigned)(step != 0 && step != 1) << column;
    }
    const unsigned carries = below != 0 ? ~below : above;
    line->rows[row] = (uint8_t)(start - (below != 0));
    line->carries[0][row] = (uint8_t)carries;
    line->carries[1][row] = (uint8_t)(carries >> 8);
    return above == 0 || below == 0;
}

static bool fit_rows(const uint8_t outputs[TABLE_BYTES], double slope, double fraction,
                     byte_line *line) {
    for (int column = 0; column < ROW_BYTES; column++)
        line->columns[column] = (uint8_t)(int32_t)(column * slope + fraction);
    bool fits = true;
    for (int row = 0; row < ROW_BYTES; row++)
        fits &= fit_row(outputs, row, line);
    return fits;
}

/* Rescaling rounds a straight line, so between the limits each output is that of its row's start,
 * plus the slope times its column, plus a carry of 0 or 1. That is not proved, and need not be:
 * every output is placed here, or the line is not used. */
static bool fit_line(const job *j, const uint8_t outputs[TABLE_BYTES], byte_line *line) {
    line->flipped = j->in->is_signed ? 0 : 0x80;
    line->before = outputs[(uint8_t)(INT8_MIN ^ line->flipped)];
    line->after = outputs[INT8_MAX ^ line->flipped];
    int first = INT8_MIN;
    int last = INT8_MAX;
    while (first < last && outputs[(uint8_t)(first ^ line->flipped)] == line->before)
        first++;
    while (last > first && outputs[(uint8_t)(last ^ line->flipped)] == line->after)
        last--;
    line->first = (int8_t)first;
    line->last = (int8_t)last;
    /* Ties away from zero put a step of up to 1/2 in the line, at the zero point. Its row fits only
     * if the columns' own fraction lies outside that step, as one of these two does. */
    return fit_rows(outputs, slope_of(j), 0, line) || fit_rows(outputs, slope_of(j), 0.5, line);
}

/* An output depends on nothing but its input and the one parameter set. So the pipeline's answers
 * for all 256 bytes are the whole job, and it gives them itself. */
void exactq_tabulate(const job *j, pipeline *p, output_table *outputs) {
    stage lookup = p->out_bits == 8 ? STAGE_look_up : STAGE_look_up16;
    if (p->out_bits > 16 || !p->kernels->stages[lookup])
        return;
    uint8_t inputs[TABLE_BYTES];
    for (size_t i = 0; i < TABLE_BYTES; i++)
        inputs[i] = (uint8_t)i;
    int32_t entry[COLUMNS] = {0};
    p->derive(j, 0, entry);
    exactq_run_stages(p, &(stage_call){inputs, outputs, TABLE_BYTES, &p->constants,
                                       position_of_one(entry), false});

    byte_line line;
    if (p->out_bits == 8 && (!j->runs_once || j->shape.elements >= LINE_REPAID) &&
        p->kernels->stages[STAGE_look_up_line] && fit_line(j, outputs->bytes, &line)) {
        outputs->line = line;
        lookup = STAGE_look_up_line;
    }
    p->constants.outputs = outputs;
    p->stage_count = 0;
    add_stage(p, lookup);
    p->tile = LONE_STAGE_TILE;
}
