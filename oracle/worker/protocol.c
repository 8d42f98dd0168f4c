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

/* Sizes differ in width from machine to machine, so protocol_job sends the shape by itself. */
static void job_desc(wire *frame, exactq_desc *desc) {
    desc->size = sizeof *desc;
    for (const desc_member *at = desc_members; at < desc_members + desc_member_count - 1; at++) {
        const size_t width = storage_width(at->stored);
        if (at->count_offset)
            *array_in(desc, at) =
                wire_array(frame, *array_in(desc, at), array_length(desc, at), width);
        else if (at->stored == AS_SIZE)
            wire_size(frame, member_in(desc, at->offset));
        else
            wire_values(frame, member_in(desc, at->offset), 1, width);
    }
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
    WIRE_FIELD(frame, task->out_bits);
    job_modifiers(frame, &task->how);
    job_desc(frame, &task->desc);
    if (task->desc.rank > EXACTQ_MAX_RANK) {
        frame->overrun = true;
        return;
    }
    for (size_t i = 0; i < task->desc.rank; i++)
        wire_size(frame, &task->shape[i]);
    size_t width = element_width(task->in_bits);
    task->x = wire_array(frame, task->x, job_x_bytes(task) / width, width);
    WIRE_FIELD(frame, task->real);
    WIRE_FIELD(frame, task->min);
    WIRE_FIELD(frame, task->max);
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
    frame->overrun |= (seen->edge_count && !seen->edges) ||
                      (seen->pair_count && (!seen->operands || seen->pair_count > frame->position));
}
