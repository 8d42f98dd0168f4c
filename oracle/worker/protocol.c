#include "worker/protocol.h"

#include "worker/members.h"

static void limits(wire *frame, exactq_limits *range) {
    uint8_t limited = range->limited;
    WIRE_FIELD(frame, limited);
    range->limited = limited != 0;
    WIRE_FIELD(frame, range->min);
    WIRE_FIELD(frame, range->max);
}

void protocol_greeting(wire *frame, greeting *hello) {
    exactq_adapter *adapter = &hello->adapter;
    wire_text(frame, hello->problem, sizeof hello->problem);
    WIRE_FIELD(frame, hello->isas);
    WIRE_FIELD(frame, hello->has_adapter);
    WIRE_FIELD(frame, adapter->ops);
    WIRE_FIELD(frame, adapter->in_types);
    WIRE_FIELD(frame, adapter->out_types);
    WIRE_FIELD(frame, adapter->dialects);
    WIRE_FIELD(frame, adapter->takes);
    limits(frame, &adapter->scale);
    limits(frame, &adapter->zero_point);
    limits(frame, &adapter->out_zero_point);
    limits(frame, &adapter->multiplier);
    limits(frame, &adapter->shift);
    wire_size(frame, &adapter->max_elements);
    WIRE_FIELD(frame, adapter->w_types);
    limits(frame, &adapter->w_zero_point);
    limits(frame, &adapter->x);
    limits(frame, &adapter->w);
    limits(frame, &adapter->clamp);
    wire_size(frame, &adapter->min_length);
    wire_size(frame, &adapter->length_multiple);
    WIRE_FIELD(frame, adapter->formats);
}

static void job_modifiers(wire *frame, modifiers *how) {
    WIRE_FIELD(frame, how->guard_before);
    WIRE_FIELD(frame, how->x_offset);
    WIRE_FIELD(frame, how->y_offset);
    WIRE_FIELD(frame, how->x_row_padding);
    WIRE_FIELD(frame, how->y_row_padding);
    WIRE_FIELD(frame, how->in_place);
    WIRE_FIELD(frame, how->one_call);
    wire_values(frame, how->splits, MODIFIER_SPLITS, sizeof *how->splits);
    WIRE_FIELD(frame, how->reverse_ranges);
    WIRE_FIELD(frame, how->rounding);
    WIRE_FIELD(frame, how->flush_to_zero);
    WIRE_FIELD(frame, how->traps);
    WIRE_FIELD(frame, how->sticky_flags);
}

/* Sizes differ in width from machine to machine, so protocol_job sends the shapes by themselves. */
static void job_call(wire *frame, exactq_call *call) {
    call->desc.size = sizeof call->desc;
    for (const call_member *at = call_members; at < call_members + call_member_count; at++) {
        const size_t width = storage_width(at->stored);
        if (at->stored == AS_SIZE && at->room)
            wire_size(frame, member_in(call, at->offset));
        else if (at->room)
            wire_values(frame, member_in(call, at->offset), at->room, width);
        else if (at->stored != AS_SIZE)
            *array_in(call, at) =
                wire_array(frame, *array_in(call, at), array_length(call, at), width);
    }
}

static void job_shape(wire *frame, size_t *dims, size_t *rank) {
    if (*rank > EXACTQ_MAX_RANK) {
        frame->overrun = true;
        *rank = 0;
    }
    for (size_t i = 0; i < *rank; i++)
        wire_size(frame, &dims[i]);
}

static void job_blocks(wire *frame, exactq_call *call) {
    exactq_block_desc *blocks = &call->blocks;
    blocks->size = sizeof *blocks;
    WIRE_FIELD(frame, blocks->format);
    WIRE_FIELD(frame, blocks->dialect);
    WIRE_FIELD(frame, blocks->in);
    wire_size(frame, &blocks->count);
    wire_size(frame, &blocks->byte_count);
    wire_size(frame, &blocks->scale_count);
    WIRE_FIELD(frame, blocks->tensor_scale);
    WIRE_FIELD(frame, blocks->isa);
    call->scales = (uint8_t *)wire_array(frame, call->scales, blocks->scale_count, 1);
}

static const void *job_tensor(wire *frame, const void *data, uint32_t bits, size_t bytes) {
    return wire_array(frame, data, bytes / element_width(bits), element_width(bits));
}

/* An array of structs that hold only 32-bit words. */
static void *records(wire *frame, const void *values, size_t count, size_t size) {
    return (void *)wire_array(frame, values, count * (size / 4), 4);
}

static void job_sweep(wire *frame, sweep_request *request) {
    exact_model *model = &request->model;
    rotation *turns = &request->rotation;
    void *const words[] = {
        &request->in_bits,   &request->out_bits, &request->batch,        &request->nan_mask,
        &request->nan_above, &request->flip,     &request->span_count,   &request->plateau_count,
        &model->formula,     &model->ties,       &model->adds_in_f32,    &model->multiplier,
        &model->shift,       &model->zero_point, &model->out_zero_point, &model->out_min,
        &model->out_max,     &turns->calls,      &turns->start,          &turns->stride,
        &turns->row_count,   &turns->row_length, &model->bias,           &request->other_zero};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        wire_values(frame, words[i], 1, 4);
    WIRE_FIELD(frame, model->factor);
    request->spans = records(frame, request->spans, request->span_count, sizeof(span));
    request->plateaus = records(frame, request->plateaus, request->plateau_count, sizeof(plateau));
    turns->table = records(frame, turns->table, (size_t)turns->row_count * turns->row_length,
                           sizeof(known_answer));
    turns->row_of = records(frame, turns->row_of, request->batch, sizeof(uint32_t));
}

static void answer_tally(wire *frame, tally *swept) {
    WIRE_FIELD(frame, swept->inputs);
    WIRE_FIELD(frame, swept->differing);
    WIRE_FIELD(frame, swept->range_count);
    WIRE_FIELD(frame, swept->last_differing);
    WIRE_FIELD(frame, swept->listed);
    frame->overrun |=
        swept->listed > swept->capacity || (swept->listed > 0) != (swept->differing > 0);
    wire_values(frame, swept->ranges, 2 * (size_t)swept->listed, sizeof(uint32_t));
}

void protocol_job(wire *frame, job *task) {
    WIRE_FIELD(frame, task->kind);
    WIRE_FIELD(frame, task->in_bits);
    WIRE_FIELD(frame, task->w_bits);
    WIRE_FIELD(frame, task->out_bits);
    job_modifiers(frame, &task->how);
    exactq_call *call = &task->call;
    job_call(frame, call);
    job_shape(frame, task->shape, &call->desc.rank);
    job_shape(frame, task->w_shape, &call->desc.w_rank);
    job_shape(frame, call->y_shape, &call->y_rank);
    wire_text(frame, task->dialect, sizeof task->dialect);
    if (job_has_blocks(task))
        job_blocks(frame, call);
    call->x = job_tensor(frame, call->x, task->in_bits, job_x_bytes(task));
    call->w = job_tensor(frame, call->w, task->w_bits, job_w_bytes(task));
    task->table = wire_array(frame, task->table, LOOKUP_TABLE_BYTES, 1);
    WIRE_FIELD(frame, task->real);
    WIRE_FIELD(frame, task->min);
    WIRE_FIELD(frame, task->max);
    WIRE_FIELD(frame, task->usual_tensor_scale);
    if (task->kind == JOB_SWEEP)
        job_sweep(frame, &task->sweep);
}

void protocol_answer(wire *frame, const job *task, answer *reply) {
    WIRE_FIELD(frame, reply->outcome);
    wire_text(frame, reply->why, sizeof reply->why);
    wire_text(frame, reply->kernel, sizeof reply->kernel);
    frame->overrun |= (unsigned)reply->outcome > OUTCOME_BROKEN;
    if (reply->outcome != OUTCOME_ANSWERED)
        return;
    if (task->kind == JOB_SWEEP)
        answer_tally(frame, &reply->swept);
    size_t width = element_width(task->out_bits);
    wire_values(frame, reply->y, job_y_bytes(task) / width, width);
    wire_values(frame, reply->params, job_result_count(task) * (sizeof(derived) / sizeof(double)),
                sizeof(double));
}

void protocol_feedback(wire *frame, feedback *seen) {
    wire_size(frame, &seen->edge_count);
    wire_size(frame, &seen->pair_count);
    seen->edges = wire_array(frame, seen->edges, seen->edge_count, sizeof *seen->edges);
    seen->operands =
        wire_array(frame, seen->operands, 2 * seen->pair_count, sizeof *seen->operands);
    wire_size(frame, &seen->undefined_count);
    seen->undefined =
        wire_array(frame, seen->undefined, seen->undefined_count * sizeof *seen->undefined, 1);
    frame->overrun |=
        seen->undefined_count && (!seen->undefined || seen->undefined_count > frame->position);
    frame->overrun |= (seen->edge_count && !seen->edges) ||
                      (seen->pair_count && (!seen->operands || seen->pair_count > frame->position));
}
