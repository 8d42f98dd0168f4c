#include "worker/rows.h"

#include <string.h>

static size_t row_length(const job *task) {
    return task->call.desc.rank ? task->shape[task->call.desc.rank - 1] : 1;
}

/* A packed type's rows must start and end on whole bytes, so its padding counts bytes. */
static size_t stride_for(const job *task, uint32_t bits, size_t padding) {
    if (padding == 0 || job_element_count(task) == 0 || bits == 0 || row_length(task) * bits % 8)
        return 0;
    return row_length(task) + (bits < 8 ? padding * 8 / bits : padding);
}

void rows_describe(job *task) {
    const modifiers *how = &task->how;
    if (task->w_bits)
        return;
    const bool in_place = how->in_place && task->in_bits == task->out_bits;
    task->call.desc.x_row_stride = stride_for(task, task->in_bits, how->x_row_padding);
    task->call.desc.y_row_stride =
        stride_for(task, task->out_bits, in_place ? how->x_row_padding : how->y_row_padding);
}

/* In bytes. */
typedef struct rows {
    size_t count, length, stride;
} rows;

static rows rows_of(const job *task, uint32_t bits, size_t stride) {
    return (rows){job_element_count(task) / row_length(task), packed_bytes(bits, row_length(task)),
                  packed_bytes(bits, stride)};
}

static void *spread(stage *self, buffer_id id, rows layout, const uint8_t *dense) {
    uint8_t *padded = stage_output(self, id, (layout.count - 1) * layout.stride + layout.length, 1);
    for (size_t row = 0; row < layout.count; row++)
        memcpy(padded + row * layout.stride, dense + row * layout.length, layout.length);
    return padded;
}

static void gather(stage *self, const char *name, rows layout, const uint8_t *padded,
                   uint8_t *dense) {
    for (size_t row = 0; row < layout.count; row++, padded += layout.stride) {
        memcpy(dense + row * layout.length, padded, layout.length);
        for (size_t i = layout.length; row + 1 < layout.count && i < layout.stride; i++)
            if (padded[i] != STAGE_FILL)
                answer_set(self->reply, OUTCOME_FAILED, "wrote to the padding of %s, after row %zu",
                           name, row);
    }
}

tensors rows_spread(stage *self, tensors dense) {
    const job *task = &self->task;
    const size_t x_stride = task->call.desc.x_row_stride, y_stride = task->call.desc.y_row_stride;
    tensors padded = dense;
    if (x_stride)
        padded.x = spread(self, BUFFER_X_ROWS, rows_of(task, task->in_bits, x_stride), dense.x);
    if (dense.y == dense.x)
        padded.y = padded.x;
    else if (y_stride)
        padded.y = spread(self, BUFFER_Y_ROWS, rows_of(task, task->out_bits, y_stride), dense.y);
    return padded;
}

/* `x` is gathered too, so that a change to it shows where the dense one is checked. */
void rows_gather(stage *self, tensors padded, tensors dense) {
    const job *task = &self->task;
    if (padded.x != dense.x)
        gather(self, "x", rows_of(task, task->in_bits, task->call.desc.x_row_stride), padded.x,
               dense.x);
    if (padded.y != dense.y && padded.y != padded.x)
        gather(self, "y", rows_of(task, task->out_bits, task->call.desc.y_row_stride), padded.y,
               dense.y);
}
