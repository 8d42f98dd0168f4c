/* A job from bytes with one parameter set has only 256 outputs, so it can be a lookup. */
#ifndef EXACTQ_PLAN_TABULATE_H
#define EXACTQ_PLAN_TABULATE_H

#include "plan/pipeline.h"

typedef union output_table {
    uint8_t bytes[TABLE_BYTES];
    uint16_t halves[TABLE_BYTES];
    byte_line line;
} output_table;

/* A call without a plan must also repay the making of the table. */
static inline bool is_worth_tabulating(const job *j) {
    return j->in->bits == 8 && j->desc.param_count == 1 && j->w_elements == 0 &&
           j->shape.elements >= (j->runs_once ? 4 * TABLE_BYTES : TABLE_BYTES);
}

/* Replaces the job's stages by a lookup in `outputs`, if the ISA has one for the output's width. */
void exactq_tabulate(const job *j, pipeline *p, output_table *outputs);

#endif
