/* The block formats: exactq as a contender, and the reference's result. */
#include "block_job.h"
#include "contender.h"
#include "reference.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* `work` is a block_job. */
opener open_blocks;

/* Fills in the job's format, dialect and sizes. */
void block_job_complete(block_job *work, const char *format, const char *dialect);

void reference_blocks(const block_job *work, const char *dialect, void *x, void *y);

static void call_blocks(contender *self) {
    const exactq_status status = block_job_run((const block_job *)self->work, self->x, self->y);
    if (status != EXACTQ_OK) {
        give_up(exactq_status_message(status));
    }
}

contender *open_blocks(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return contender_create(&(contender){call_blocks, NULL, work, x, y, pool}, sizeof(contender));
}

void block_job_complete(block_job *work, const char *format, const char *dialect) {
    exactq_block_desc desc = {
        .size = sizeof desc, .format = EXACTQ_Q8_0, .dialect = EXACTQ_GGML, .count = work->count};
    while (exactq_format_name(desc.format) &&
           strcmp(exactq_format_name(desc.format), format) != 0) {
        desc.format++;
    }
    while (exactq_dialect_name(desc.dialect) &&
           strcasecmp(exactq_dialect_name(desc.dialect), dialect) != 0) {
        desc.dialect++;
    }
    const exactq_status status = exactq_block_sizes(&desc, &desc.byte_count, &desc.scale_count);
    if (status != EXACTQ_OK) {
        give_up(exactq_status_message(status));
    }
    work->format = desc.format;
    work->dialect = desc.dialect;
    work->byte_count = (uint32_t)desc.byte_count;
    work->scale_count = (uint32_t)desc.scale_count;
}

static void quantize(const block_job *work, ref_call call, ref_result values, uint8_t *bytes) {
    if (work->scale_count == 0) {
        ref_evaluate(&call, &(ref_result){.bytes = {REF_U8, work->byte_count, bytes}});
        return;
    }
    values.tensor_scale = call.tensor_scale;
    ref_evaluate(&call, &values);
    ref_pack_elements(call.format, &values.y, bytes);
    ref_pack_scales(call.format, &values.scale, bytes + work->byte_count);
}

static void dequantize(const block_job *work, ref_call call, ref_result values, uint8_t *bytes,
                       void *y) {
    if (work->scale_count == 0) {
        call.bytes = (ref_tensor){REF_U8, work->byte_count, bytes};
    } else {
        call.x = values.y;
        call.scale = values.scale;
        ref_unpack_elements(call.format, bytes, &call.x);
        ref_unpack_scales(call.format, bytes + work->byte_count, &call.scale);
    }
    ref_evaluate(&call, &(ref_result){.y = {REF_F32, work->count, y}});
}

/* Outside ggml's dialects, the reference holds the values of the elements and of the scales. */
void reference_blocks(const block_job *work, const char *dialect, void *x, void *y) {
    float *room = calloc((size_t)work->count + work->scale_count, sizeof *room);
    if (room == NULL) {
        give_up("out of memory");
    }
    const ref_result values = {.y = {REF_F32, work->count, room},
                               .scale = {REF_F32, work->scale_count, room + work->count}};
    const ref_op op = work->op == JOB_BLOCK_QUANTIZE ? REF_BLOCK_QUANTIZE : REF_BLOCK_DEQUANTIZE;
    ref_call call = {.op = op,
                     .variant = ref_variant_named(op, dialect),
                     .format = (ref_block_format)work->format,
                     .shape = {1, {work->count}}};
    float tensor_scale = work->tensor_scale;
    if (tensor_scale > 0) {
        call.tensor_scale = (ref_tensor){REF_F32, 1, &tensor_scale};
    }
    if (op == REF_BLOCK_QUANTIZE) {
        call.in = (ref_type)work->in;
        call.x = (ref_tensor){call.in, work->count, x};
        quantize(work, call, values, y);
    } else {
        dequantize(work, call, values, x, y);
    }
    free(room);
}
