#include "worker/serve.h"

#include "worker/platform.h"

#include <stdalign.h>
#include <stdio.h>

enum { MAX_DECLARED_BYTES = 4096, MAX_DECLARED_LENGTH = 4096 };

#define BITS(first, last) (2 * EXACTQ_BIT(last) - EXACTQ_BIT(first))

server server_create(void) {
    platform_open_link();
    return (server){0};
}

static const char *limits_problem(const exactq_adapter *adapter) {
    const struct {
        exactq_limits limits;
        const char *problem;
    } fields[] = {{adapter->scale, "scale: min is above max"},
                  {adapter->zero_point, "zero_point: min is above max"},
                  {adapter->out_zero_point, "out_zero_point: min is above max"},
                  {adapter->w_zero_point, "w_zero_point: min is above max"},
                  {adapter->multiplier, "multiplier: min is above max"},
                  {adapter->shift, "shift: min is above max"},
                  {adapter->x, "x: min is above max"},
                  {adapter->w, "w: min is above max"},
                  {adapter->clamp, "clamp: min is above max"}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i].limits.limited && !(fields[i].limits.min <= fields[i].limits.max))
            return fields[i].problem;
    return NULL;
}

static const char *adapter_problem(const exactq_adapter *adapter) {
    if (adapter->version != EXACTQ_ADAPTER_VERSION)
        return "version: it was not built with this exactq's adapter.h; rebuild it, with .version "
               "set to EXACTQ_ADAPTER_VERSION";
    if (!adapter->run)
        return "run: it is NULL";
    const uint64_t ops =
        BITS(EXACTQ_QUANTIZE, EXACTQ_MUL) | BITS(EXACTQ_FULLY_CONNECTED, EXACTQ_BLOCK_DEQUANTIZE);
    if (!adapter->ops || (adapter->ops & ~ops))
        return "ops: give a set such as EXACTQ_BIT(EXACTQ_QUANTIZE)";
    /* No enumerator is 0, so that bit shows a forgotten EXACTQ_BIT. */
    const uint64_t block_ops = BITS(EXACTQ_BLOCK_QUANTIZE, EXACTQ_BLOCK_DEQUANTIZE);
    if ((adapter->ops & block_ops) && (!adapter->formats || (adapter->formats & 1)))
        return "formats: give a set such as EXACTQ_BIT(EXACTQ_Q8_0)";
    if (adapter->ops != EXACTQ_BIT(EXACTQ_BLOCK_DEQUANTIZE) &&
        (!adapter->in_types || (adapter->in_types & 1)))
        return "in_types: give a set such as EXACTQ_BIT(EXACTQ_F32)";
    if ((adapter->ops & ~block_ops) && (!adapter->out_types || (adapter->out_types & 1)))
        return "out_types: give a set such as EXACTQ_BIT(EXACTQ_I8)";
    if ((adapter->ops & BITS(EXACTQ_FULLY_CONNECTED, EXACTQ_DEPTHWISE_CONV2D)) &&
        (!adapter->w_types || (adapter->w_types & 1)))
        return "w_types: give the weights' types, as a set such as EXACTQ_BIT(EXACTQ_I8)";
    if (adapter->dialects & 1)
        return "dialects: give 0, or a set such as EXACTQ_BIT(EXACTQ_ONNX)";
    if (adapter->over_read > MAX_DECLARED_BYTES)
        return "over_read: the most is 4096";
    if (adapter->alignment > MAX_DECLARED_BYTES || (adapter->alignment & (adapter->alignment - 1)))
        return "alignment: give a power of two up to 4096";
    if (adapter->min_length > MAX_DECLARED_LENGTH || adapter->length_multiple > MAX_DECLARED_LENGTH)
        return "min_length, length_multiple: the most is 4096";
    return limits_problem(adapter);
}

void server_adopt(server *self, const exactq_adapter *adapter) {
    const char *problem = adapter_problem(adapter);
    if (problem) {
        (void)snprintf(self->hello.problem, sizeof self->hello.problem, "exactq_kernel.%s",
                       problem);
        return;
    }
    self->hello.has_adapter = true;
    self->hello.adapter = *adapter;
    self->on.run = run_adapter;
    self->on.adapter = adapter;
}

static bool send_frame(wire *frame) {
    wire_end_writing(frame);
    return platform_write(frame->bytes, frame->length);
}

/* Memory that is kept from job to job. */
typedef struct session {
    wire request, response;
    arena y, params;
} session;

static bool serve_job(server *self, session *memory, const uint8_t *header) {
    wire *request = &memory->request;
    if (!wire_begin_reading(request, header) ||
        !platform_read(request->bytes + WIRE_HEADER_BYTES, request->length - WIRE_HEADER_BYTES))
        return false;
    job task = {0};
    key_range ranges[SWEEP_REPLY_RANGES];
    answer reply = {.swept = {.ranges = ranges, .capacity = SWEEP_REPLY_RANGES}};
    protocol_job(request, &task);
    if (request->too_wide) {
        answer_set(&reply, OUTCOME_SKIPPED, "a dimension or block does not fit a 32-bit size_t");
    } else if (wire_end_reading(request)) {
        placement where = {.at_start = true, .alignment = alignof(derived)};
        reply.y = arena_place(&memory->y, job_y_bytes(&task), where);
        reply.params =
            arena_place(&memory->params, job_result_count(&task) * sizeof *reply.params, where);
        stage_execute(&self->on, &task, &reply);
    } else {
        return false;
    }
    feedback seen = self->collect ? self->collect() : (feedback){0};
    wire_begin_writing(&memory->response);
    protocol_answer(&memory->response, &task, &reply);
    protocol_feedback(&memory->response, &seen);
    return send_frame(&memory->response);
}

int server_run(server *self) {
    session memory = {0};
    wire_begin_writing(&memory.response);
    protocol_greeting(&memory.response, &self->hello);
    bool well = send_frame(&memory.response);
    if (self->collect)
        self->collect();
    uint8_t header[WIRE_HEADER_BYTES];
    while (well && self->on.run && platform_read(header, sizeof header))
        well = serve_job(self, &memory, header);
    if (!well)
        (void)fputs("exactq worker: the link to the host is closed or garbled\n", stderr);
    wire_free(&memory.request);
    wire_free(&memory.response);
    arena_free(&memory.y);
    arena_free(&memory.params);
    stage_free(&self->on);
    return well ? 0 : 2;
}
