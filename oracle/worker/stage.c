#include "worker/stage.h"

#include "worker/crash.h"
#include "worker/float_state.h"

#include <signal.h>
#include <string.h>

static const char *const buffer_names[BUFFER_COUNT] = {
    [BUFFER_X] = "x",
    [BUFFER_Y] = "y",
    [BUFFER_PLAN] = "the plan",
    [BUFFER_SHAPE] = "shape",
    [BUFFER_SCALE] = "scale",
    [BUFFER_ZERO_POINT] = "zero_point",
    [BUFFER_MULTIPLIER] = "multiplier",
    [BUFFER_SHIFT] = "shift",
    [BUFFER_NUDGED_MIN] = "nudged_min",
    [BUFFER_NUDGED_MAX] = "nudged_max",
    [BUFFER_PARAMS] = "params",
    [BUFFER_MIN] = "min",
    [BUFFER_MAX] = "max",
    [BUFFER_PLAN_COPY] = "a copy of the plan",
};

/* Placing ------------------------------------------------------------------------------------ */

/* A buffer that `x_offset` or `y_offset` moves keeps only the alignment that the kernel needs. */
static size_t tensor_alignment(const stage *self, exactq_type type) {
    if (!self->adapter)
        return 1;
    size_t declared = self->adapter->alignment;
    return declared > type_width(type) ? declared : type_width(type);
}

static void *place(stage *self, buffer_id id, size_t bytes, size_t gap, size_t alignment) {
    self->buffers[id].in_use = true;
    self->buffers[id].must_equal = NULL;
    placement where = {self->task.how.guard_before, gap, alignment};
    return arena_place(&self->buffers[id].memory, bytes, where);
}

static void *place_input(stage *self, buffer_id id, const void *source, size_t bytes,
                         size_t alignment) {
    size_t gap = id == BUFFER_X ? self->task.how.x_offset : 0;
    if (self->adapter && !self->task.how.guard_before)
        gap += self->adapter->over_read;
    void *copy = place(self, id, bytes, gap, alignment);
    if (bytes) {
        memcpy(copy, source, bytes);
        self->buffers[id].must_equal = source;
    }
    return copy;
}

void *stage_output(stage *self, buffer_id id, size_t bytes, size_t alignment) {
    return memset(place(self, id, bytes, self->task.how.y_offset, alignment), STAGE_FILL, bytes);
}

tensors stage_tensors(stage *self) {
    const job *task = &self->task;
    exactq_type in = task->desc.in;
    exactq_type out = task->desc.out;
    size_t count = job_element_count(task);
    void *x =
        place_input(self, BUFFER_X, task->x, type_bytes(in, count), tensor_alignment(self, in));
    if (task->kind == JOB_MIN_MAX)
        return (tensors){x, NULL};
    bool in_place = task->how.in_place && type_bits(in) == type_bits(out);
    if (in_place || task->kind == JOB_SWEEP)
        self->buffers[BUFFER_X].must_equal = NULL;
    if (in_place)
        return (tensors){x, x};
    size_t y_bytes = type_bytes(out, count);
    return (tensors){x, stage_output(self, BUFFER_Y, y_bytes, tensor_alignment(self, out))};
}

static const void *place_array(stage *self, buffer_id id, const void *source, size_t count,
                               size_t width) {
    return source ? place_input(self, id, source, count * width, width) : NULL;
}

exactq_desc stage_desc(stage *self) {
    exactq_desc desc = self->task.desc;
    size_t count = desc.param_count;
    desc.shape = place_array(self, BUFFER_SHAPE, self->task.shape, desc.rank, sizeof(size_t));
    desc.scale = place_array(self, BUFFER_SCALE, desc.scale, count, sizeof(float));
    desc.scale_f64 = place_array(self, BUFFER_SCALE, desc.scale_f64, count, sizeof(double));
    desc.multiplier = place_array(self, BUFFER_MULTIPLIER, desc.multiplier, count, sizeof(int32_t));
    desc.shift = place_array(self, BUFFER_SHIFT, desc.shift, count, sizeof(int32_t));
    desc.nudged_min = place_array(self, BUFFER_NUDGED_MIN, desc.nudged_min, count, sizeof(float));
    desc.nudged_max = place_array(self, BUFFER_NUDGED_MAX, desc.nudged_max, count, sizeof(float));
    desc.zero_point = place_array(self, BUFFER_ZERO_POINT, desc.zero_point, desc.zero_point_count,
                                  sizeof(int32_t));
    return desc;
}

/* Checking ----------------------------------------------------------------------------------- */

static void report_access(stage *self, const char *verb, buffer_id id, uintptr_t address) {
    const arena *memory = &self->buffers[id].memory;
    answer_set(self->reply, OUTCOME_FAILED, "%s outside %s: at byte %td of a buffer of %zu", verb,
               buffer_names[id], (ptrdiff_t)(address - (uintptr_t)memory->data), memory->bytes);
}

static void check_buffer(stage *self, buffer_id id) {
    staged_buffer *buffer = &self->buffers[id];
    if (!buffer->in_use)
        return;
    const uint8_t *damage = arena_damage(&buffer->memory);
    if (damage)
        report_access(self, "wrote", id, (uintptr_t)damage);
    if (buffer->must_equal &&
        !bytes_equal(buffer->memory.data, buffer->must_equal, buffer->memory.bytes))
        answer_set(self->reply, OUTCOME_FAILED, "changed its input, %s", buffer_names[id]);
    buffer->in_use = false;
}

void stage_spoil_desc(stage *self) {
    for (buffer_id id = BUFFER_SHAPE; id <= BUFFER_NUDGED_MAX; id++) {
        if (!self->buffers[id].in_use)
            continue;
        check_buffer(self, id);
        memset(self->buffers[id].memory.data, STAGE_FILL, self->buffers[id].memory.bytes);
    }
}

static void report_crash(stage *self, crash event) {
    self->reply->outcome = OUTCOME_ANSWERED; /* a crash outranks whatever came before */
    if (event.signal == SIGSEGV || event.signal == SIGBUS)
        for (buffer_id id = 0; id < BUFFER_COUNT; id++)
            if (arena_holds(&self->buffers[id].memory, event.address))
                report_access(self, "crashed reading or writing", id, event.address);
    if (event.signal == SIGILL || event.signal == SIGTRAP)
        answer_set(self->reply, OUTCOME_FAILED,
                   "crashed: %s at %#jx (UBSan's trap, or an instruction that the CPU lacks)",
                   strsignal(event.signal), (uintmax_t)event.address);
    answer_set(self->reply, OUTCOME_FAILED, "crashed: %s", strsignal(event.signal));
}

/* Running ------------------------------------------------------------------------------------ */

void stage_enter(stage *self) {
    float_state_write(float_state_of(&self->task.how));
    self->float_state = float_state_read();
}

void stage_leave(stage *self) {
    uint64_t after = float_state_read();
    float_state_write(self->own_float_state);
    const char *fault = float_state_fault(self->float_state, after);
    if (fault)
        answer_set(self->reply, OUTCOME_FAILED, "%s: the register went from %#llx to %#llx", fault,
                   (unsigned long long)self->float_state, (unsigned long long)after);
}

void stage_sweep(stage *self, const sweep_kernel *kernel) {
    if (sweep_run(&self->task.sweep, kernel, false, &self->reply->swept) == SWEEP_CHANGED_INPUT)
        answer_set(self->reply, OUTCOME_FAILED, "changed its input, x");
}

static void run_backend(void *context) {
    stage *self = context;
    self->run(self);
}

void stage_execute(stage *self, const job *task, answer *reply) {
    if (!self->reply)
        crash_prepare(); /* on the first call, by when a fuzzer or test runner has set its own */
    self->task = *task;
    self->reply = reply;
    self->own_float_state = float_state_read();
    crash event = crash_catch(run_backend, self);
    if (event.signal) {
        float_state_write(self->own_float_state);
        report_crash(self, event);
    }
    for (buffer_id id = 0; id < BUFFER_COUNT; id++)
        check_buffer(self, id);
}

void stage_free(stage *self) {
    for (buffer_id id = 0; id < BUFFER_COUNT; id++)
        arena_free(&self->buffers[id].memory);
}
