/* The backend that calls libexactq. */
#include "worker/rows.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

/* Ends a call that stage_enter began, and says whether all is still well. */
static bool leave(stage *self, exactq_status status) {
    stage_leave(self);
    if (status != EXACTQ_OK)
        answer_set(self->reply, OUTCOME_REFUSED, "%s", exactq_status_message(status));
    return self->reply->outcome == OUTCOME_ANSWERED;
}

static void shorten(const void *values, size_t *count) {
    const size_t width = 4;
    if (*count > 1 && memcmp(values, (const char *)values + width, (*count - 1) * width) == 0)
        *count = 1;
}

static void leave_out_zero(const int32_t **values, size_t *count) {
    if (*count == 1 && **values == 0) {
        *count = 0;
        *values = NULL;
    }
}

/* A list of equal values can be spelled in several ways. Half of the calls take the shortest. */
static void shorten_lists(job *task) {
    exactq_desc *desc = &task->call.desc;
    if (!task->how.guard_before)
        return;
    shorten(desc->w_scale, &desc->w_scale_count);
    shorten(desc->bias, &desc->bias_count);
    shorten(desc->zero_point, &desc->zero_point_count);
    leave_out_zero(&desc->zero_point, &desc->zero_point_count);
    leave_out_zero(&desc->w_zero_point, &desc->w_zero_point_count);
}

static tensors enter_with(stage *self, tensors dense) {
    const tensors padded = rows_spread(self, dense);
    stage_enter(self);
    return padded;
}

static bool leave_with(stage *self, exactq_status status, tensors padded, tensors dense) {
    leave(self, status);
    rows_gather(self, padded, dense);
    return self->reply->outcome == OUTCOME_ANSWERED;
}

static const exactq_plan *make_plan(stage *self) {
    exactq_desc desc = stage_call(self).desc;
    size_t bytes = 0;
    stage_enter(self);
    if (!leave(self, exactq_plan_size(&desc, &bytes)))
        return NULL;
    void *memory = stage_output(self, BUFFER_PLAN, bytes, 1);
    const exactq_plan *plan = NULL;
    stage_enter(self);
    if (!leave(self, exactq_plan_init(&desc, memory, bytes, &plan)))
        return NULL;
    stage_spoil_desc(self);
    /* Threads share a plan, so running it must not write to it. */
    self->buffers[BUFFER_PLAN].must_equal =
        memcpy(stage_output(self, BUFFER_PLAN_COPY, bytes, 1), memory, bytes);
    exactq_plan_kernel(plan, self->reply->kernel, sizeof self->reply->kernel);
    if (desc.isa != EXACTQ_ISA_BEST && exactq_plan_isa(plan) != desc.isa)
        answer_set(self->reply, OUTCOME_FAILED, "planned for %s when %s was asked for",
                   exactq_isa_name(exactq_plan_isa(plan)), exactq_isa_name(desc.isa));
    return plan;
}

/* Writes the ends of the ranges in rising order, from 0 to `count`, and returns how many ranges. */
static size_t cut_ranges(const modifiers *how, size_t count, size_t granule, size_t *cuts) {
    size_t used = 1;
    cuts[0] = 0;
    for (size_t i = 0; i < MODIFIER_SPLITS; i++) {
        if (how->splits[i] == 0)
            continue;
        size_t cut = (size_t)(((uint64_t)count * how->splits[i]) >> 16) / granule * granule;
        size_t at = used++;
        for (; cuts[at - 1] > cut; at--)
            cuts[at] = cuts[at - 1];
        cuts[at] = cut;
    }
    cuts[used] = count;
    return used;
}

/* Runs one range and takes its bytes. Then it puts back what they held, so that any byte that is
 * still changed was written from outside its range. */
static void run_one_range(stage *self, const exactq_plan *plan, tensors data, size_t begin,
                          size_t end) {
    const tensors padded = enter_with(self, data);
    const exactq_status status =
        data.w ? exactq_run_binary_range(plan, data.x, data.w, data.y, begin, end)
               : exactq_run_range(plan, padded.x, padded.y, begin, end);
    if (!leave_with(self, status, padded, data))
        return;
    uint8_t *y = data.y;
    size_t all = job_y_bytes(&self->task);
    if (all == 0)
        return;
    size_t first = packed_bytes(self->task.out_bits, begin);
    size_t bytes = packed_bytes(self->task.out_bits, end) - first;
    memcpy((uint8_t *)self->reply->y + first, y + first, bytes);
    bool untouched = false;
    if (data.y == data.x || data.y == data.w) {
        const uint8_t *input = data.y == data.x ? self->task.call.x : self->task.call.w;
        memcpy(y + first, input + first, bytes);
        untouched = bytes_equal(y, input, all);
    } else {
        memset(y + first, STAGE_FILL, bytes);
        untouched = *y == STAGE_FILL && bytes_equal(y, y + 1, all - 1);
    }
    if (!untouched)
        answer_set(self->reply, OUTCOME_FAILED, "wrote outside its range, elements [%zu, %zu)",
                   begin, end);
}

static exactq_status run_whole(const exactq_plan *plan, tensors data) {
    return data.w ? exactq_run_binary(plan, data.x, data.w, data.y)
                  : exactq_run(plan, data.x, data.y);
}

static void run_plan(stage *self, tensors data) {
    const exactq_plan *plan = make_plan(self);
    if (!plan)
        return;
    const modifiers *how = &self->task.how;
    size_t cuts[MODIFIER_SPLITS + 2];
    size_t ranges =
        cut_ranges(how, job_element_count(&self->task), exactq_plan_granule(plan), cuts);
    if (ranges == 1) {
        const tensors padded = enter_with(self, data);
        if (leave_with(self, run_whole(plan, padded), padded, data))
            stage_take_outputs(self, data);
        return;
    }
    for (size_t i = 0; i < ranges; i++) {
        size_t range = how->reverse_ranges ? ranges - 1 - i : i;
        run_one_range(self, plan, data, cuts[range], cuts[range + 1]);
    }
}

/* A small call that takes the job must give the bytes that exactq_apply has just given. */
static void try_small_call(stage *self, const exactq_desc *desc, tensors data) {
    const size_t bytes = job_y_bytes(&self->task);
    if (self->task.in_bits * self->task.out_bits != 8 * 32 || data.y == data.x)
        return;
    memset(data.y, STAGE_FILL, bytes);
    stage_enter(self);
    const exactq_status status =
        desc->op == EXACTQ_QUANTIZE     ? exactq_small_quantize(desc, data.x, data.y)
        : desc->op == EXACTQ_DEQUANTIZE ? exactq_small_dequantize(desc, data.x, data.y)
                                        : exactq_small_rescale(desc, data.x, data.y);
    if (status == EXACTQ_ERROR_NOT_SMALL)
        stage_leave(self);
    else if (leave(self, status) && !bytes_equal(data.y, self->reply->y, bytes))
        answer_set(self->reply, OUTCOME_FAILED, "the small call differs from exactq_apply");
}

static void run_tensor(stage *self) {
    shorten_lists(&self->task);
    tensors data = stage_tensors(self);
    if (!self->task.how.one_call) {
        run_plan(self, data);
        return;
    }
    exactq_desc desc = stage_call(self).desc;
    const tensors padded = enter_with(self, data);
    const exactq_status status = data.w ? exactq_apply_binary(&desc, data.x, data.w, data.y)
                                        : exactq_apply(&desc, padded.x, padded.y);
    if (!leave_with(self, status, padded, data))
        return;
    stage_take_outputs(self, data);
    try_small_call(self, &desc, data);
}

typedef struct planned_call {
    const exactq_plan *plan;
    tensors data;
    stage *on;
} planned_call;

static bool run_planned_call(void *context) {
    const planned_call *call = context;
    stage_enter(call->on);
    return leave(call->on, run_whole(call->plan, call->data));
}

static void run_sweep(stage *self) {
    planned_call call = {make_plan(self), stage_tensors(self), self};
    if (call.plan)
        stage_sweep(self, &(sweep_kernel){call.data.x, call.data.y, run_planned_call, &call});
}

typedef struct lookup_call {
    const uint8_t *table;
    tensors data;
    stage *on;
} lookup_call;

static lookup_call stage_lookup(stage *self, const uint8_t *table) {
    return (lookup_call){stage_input(self, BUFFER_TABLE, table, LOOKUP_TABLE_BYTES, 1),
                         stage_tensors(self), self};
}

static bool look_up(void *context) {
    const lookup_call *call = context;
    const job *task = &call->on->task;
    stage_enter(call->on);
    return leave(call->on, exactq_lookup(task->call.desc.isa, call->table, call->data.x,
                                         task->call.y_count, call->data.y));
}

/* A function's table has runs of equal entries, which would hide a wrong index. So the input first
 * goes through a table of all 256 bytes, in an order that follows from the job. */
static void try_shuffled_table(stage *self) {
    uint8_t *table = stage_output(self, BUFFER_SHUFFLED, LOOKUP_TABLE_BYTES, 1);
    const uint8_t *x = self->task.call.x;
    uint64_t state = self->task.call.y_count;
    for (size_t i = 0; i < LOOKUP_TABLE_BYTES; i++) {
        state = state * UINT64_C(6364136223846793005) + self->task.table[i] + 1;
        const size_t other = (size_t)(state >> 33) % (i + 1);
        table[i] = table[other];
        table[other] = (uint8_t)i;
    }
    lookup_call call = stage_lookup(self, table);
    const uint8_t *y = call.data.y;
    const size_t count = look_up(&call) ? self->task.call.y_count : 0;
    for (size_t i = 0; i < count; i++)
        if (y[i] != table[x[i]])
            answer_set(self->reply, OUTCOME_FAILED,
                       "with a shuffled table, y[%zu] is %d, but entry %d is %d", i, y[i], x[i],
                       table[x[i]]);
}

static const char *isa_name(exactq_isa isa) {
    return exactq_isa_name(isa == EXACTQ_ISA_BEST ? exactq_best_isa() : isa);
}

static void run_lookup(stage *self) {
    (void)snprintf(self->reply->kernel, sizeof self->reply->kernel, "%s/look_up",
                   isa_name(self->task.call.desc.isa));
    if (self->task.kind != JOB_SWEEP)
        try_shuffled_table(self);
    lookup_call call = stage_lookup(self, self->task.table);
    if (self->task.kind == JOB_SWEEP)
        stage_sweep(self, &(sweep_kernel){call.data.x, call.data.y, look_up, &call});
    else if (look_up(&call))
        stage_take_outputs(self, call.data);
}

static void run_split_multiplier(stage *self) {
    int32_t *split = stage_output(self, BUFFER_PARAMS, 2 * sizeof *split, sizeof *split);
    stage_enter(self);
    if (leave(self, exactq_split_multiplier(self->task.call.desc.dialect, self->task.real,
                                            &split[0], &split[1])))
        *self->reply->params = (derived){.multiplier = split[0], .shift = split[1]};
}

static void run_choose_params(stage *self) {
    const exactq_desc *desc = &self->task.call.desc;
    exactq_params *params =
        stage_output(self, BUFFER_PARAMS, sizeof *params, alignof(exactq_params));
    /* Volatile, so that the conversions are done before the floating-point mode changes. */
    const volatile float min = (float)self->task.min, max = (float)self->task.max;
    stage_enter(self);
    if (leave(self, exactq_choose(desc, min, max, params)))
        *self->reply->params = derived_from(params);
}

static void run_dynamic_quantize(stage *self) {
    exactq_desc desc = stage_call(self).desc;
    tensors data = stage_tensors(self);
    size_t bytes = desc.param_count * sizeof(exactq_params);
    exactq_params *params = stage_output(self, BUFFER_PARAMS, bytes, alignof(exactq_params));
    const tensors padded = enter_with(self, data);
    if (!leave_with(self, exactq_dynamic_quantize(&desc, padded.x, padded.y, params), padded, data))
        return;
    stage_take_outputs(self, data);
    for (size_t i = 0; i < desc.param_count; i++)
        self->reply->params[i] = derived_from(&params[i]);
}

static void run_min_max(stage *self) {
    exactq_desc desc = stage_call(self).desc;
    tensors data = stage_tensors(self);
    float *min = stage_output(self, BUFFER_MIN, desc.param_count * sizeof(float), sizeof(float));
    float *max = stage_output(self, BUFFER_MAX, desc.param_count * sizeof(float), sizeof(float));
    const tensors padded = enter_with(self, data);
    if (!leave_with(self, exactq_min_max(&desc, padded.x, min, max), padded, data))
        return;
    for (size_t i = 0; i < desc.param_count; i++)
        self->reply->params[i] = (derived){.min = min[i], .max = max[i]};
}

/* Blocks begin..end-1, as one of several threads would take them. */
static void run_some_blocks(stage *self, exactq_block_desc desc, tensors data, size_t begin,
                            size_t end) {
    const size_t blocks = self->task.call.desc.param_count;
    const size_t length = exactq_block_length(desc.format);
    const size_t block_bytes = blocks ? desc.byte_count / blocks : 0;
    desc.count = (end - begin) * length;
    desc.byte_count = (end - begin) * block_bytes;
    desc.scale_count = data.scales ? end - begin : 0;
    uint8_t *scales = data.scales ? data.scales + begin : NULL;
    const char *x = data.x;
    char *y = data.y;
    stage_enter(self);
    leave(self, self->task.kind == JOB_BLOCK_QUANTIZE
                    ? exactq_block_quantize(&desc, x + begin * length * self->task.in_bits / 8,
                                            y + begin * block_bytes, scales)
                    : exactq_block_dequantize(&desc, x + begin * block_bytes, scales,
                                              (float *)(y + begin * length * sizeof(float))));
}

static void run_blocks(stage *self) {
    const job *task = &self->task;
    exactq_block_desc desc = task->call.blocks;
    const tensors data = stage_tensors(self);
    (void)snprintf(self->reply->kernel, sizeof self->reply->kernel, "%s/%squantize_%s%s",
                   isa_name(desc.isa), task->kind == JOB_BLOCK_QUANTIZE ? "" : "de",
                   desc.format == EXACTQ_MXFP4 && desc.dialect == EXACTQ_GGML ? "ggml_" : "",
                   exactq_format_name(desc.format));
    if (job_result_count(task)) {
        float *chosen = stage_output(self, BUFFER_PARAMS, sizeof *chosen, sizeof *chosen);
        stage_enter(self);
        if (!leave(self, exactq_block_tensor_scale(&desc, data.x, chosen)))
            return;
        desc.tensor_scale = *chosen;
        *self->reply->params = (derived){.scale = *chosen};
    }
    size_t cuts[MODIFIER_SPLITS + 2];
    const size_t ranges = cut_ranges(&task->how, task->call.desc.param_count, 1, cuts);
    for (size_t i = 0; i < ranges; i++) {
        const size_t range = task->how.reverse_ranges ? ranges - 1 - i : i;
        run_some_blocks(self, desc, data, cuts[range], cuts[range + 1]);
    }
    stage_take_outputs(self, data);
}

void run_library(stage *self) {
    if (self->task.table) {
        run_lookup(self);
        return;
    }
    if (self->task.kind != JOB_SWEEP && !job_has_blocks(&self->task))
        rows_describe(&self->task);
    switch (self->task.kind) {
    case JOB_TENSOR:
        run_tensor(self);
        break;
    case JOB_SWEEP:
        run_sweep(self);
        break;
    case JOB_SPLIT_MULTIPLIER:
        run_split_multiplier(self);
        break;
    case JOB_CHOOSE_PARAMS:
        run_choose_params(self);
        break;
    case JOB_DYNAMIC_QUANTIZE:
        run_dynamic_quantize(self);
        break;
    case JOB_MIN_MAX:
        run_min_max(self);
        break;
    case JOB_BLOCK_QUANTIZE:
    case JOB_BLOCK_DEQUANTIZE:
        run_blocks(self);
        break;
    }
}
