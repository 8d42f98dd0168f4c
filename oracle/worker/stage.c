#include "worker/stage.h"

#include "worker/float_state.h"
#include "worker/platform.h"

#include <signal.h>
#include <string.h>

static const char *buffer_name(buffer_id id) {
    static const char *const names[BUFFER_MEMBERS] = {[BUFFER_X] = "x",
                                                      [BUFFER_W] = "w",
                                                      [BUFFER_Y] = "y",
                                                      [BUFFER_SCALES] = "scales",
                                                      [BUFFER_TABLE] = "the table",
                                                      [BUFFER_SHUFFLED] = "a copy of the table",
                                                      [BUFFER_X_ROWS] = "x",
                                                      [BUFFER_Y_ROWS] = "y",
                                                      [BUFFER_PLAN] = "the plan",
                                                      [BUFFER_PARAMS] = "params",
                                                      [BUFFER_MIN] = "min",
                                                      [BUFFER_MAX] = "max",
                                                      [BUFFER_PLAN_COPY] = "a copy of the plan"};
    return id < BUFFER_MEMBERS ? names[id] : call_members[id - BUFFER_MEMBERS].name;
}

/* Placing ------------------------------------------------------------------------------------ */

/* A buffer that `x_offset` or `y_offset` moves keeps only the alignment that the kernel needs. */
static size_t tensor_alignment(const stage *self, uint32_t bits) {
    if (!self->adapter)
        return 1;
    size_t declared = self->adapter->alignment;
    return declared > element_width(bits) ? declared : element_width(bits);
}

static void *place(stage *self, buffer_id id, size_t bytes, size_t gap, size_t alignment) {
    self->buffers[id].in_use = true;
    self->buffers[id].must_equal = NULL;
    placement where = {self->task.how.guard_before, gap, alignment};
    return arena_place(&self->buffers[id].memory, bytes, where);
}

void *stage_input(stage *self, buffer_id id, const void *source, size_t bytes, size_t alignment) {
    const modifiers *how = &self->task.how;
    size_t gap = id == BUFFER_X                         ? how->x_offset
                 : id == BUFFER_W || id == BUFFER_TABLE ? how->y_offset
                                                        : 0;
    if (self->adapter && !how->guard_before)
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

/* ggml declares its blocks as structs, whose alignment is the 1, 2 or 4 that divides their size. */
static uint32_t block_alignment_bits(const job *task) {
    const size_t blocks = task->call.desc.param_count;
    const size_t size = blocks ? task->call.blocks.byte_count / blocks : 0;
    return size % 4 == 0 ? 32 : size % 2 == 0 ? 16 : 8;
}

static tensors stage_blocks(stage *self) {
    const job *task = &self->task;
    const size_t scale_count = task->call.blocks.scale_count;
    const bool quantizes = task->kind == JOB_BLOCK_QUANTIZE;
    const uint32_t x_bits = quantizes ? task->in_bits : block_alignment_bits(task);
    const uint32_t y_bits = quantizes ? block_alignment_bits(task) : task->out_bits;
    tensors data = {.x = stage_input(self, BUFFER_X, task->call.x, job_x_bytes(task),
                                     tensor_alignment(self, x_bits)),
                    .y = stage_output(self, BUFFER_Y,
                                      packed_bytes(task->out_bits, task->call.y_count),
                                      tensor_alignment(self, y_bits))};
    if (scale_count)
        data.scales = quantizes
                          ? stage_output(self, BUFFER_SCALES, scale_count, 1)
                          : stage_input(self, BUFFER_SCALES, task->call.scales, scale_count, 1);
    return data;
}

tensors stage_tensors(stage *self) {
    const job *task = &self->task;
    if (job_has_blocks(task))
        return stage_blocks(self);
    tensors data = {.x = stage_input(self, BUFFER_X, task->call.x, job_x_bytes(task),
                                     tensor_alignment(self, task->in_bits))};
    if (task->w_bits)
        data.w = stage_input(self, BUFFER_W, task->call.w, job_w_bytes(task),
                             tensor_alignment(self, task->w_bits));
    if (task->kind == JOB_SWEEP)
        self->buffers[BUFFER_X].must_equal = NULL;
    if (task->how.in_place && task->in_bits == task->out_bits) {
        const bool over_w = data.w && !self->adapter && task->how.reverse_ranges &&
                            job_w_bytes(task) == job_y_bytes(task);
        self->buffers[over_w ? BUFFER_W : BUFFER_X].must_equal = NULL;
        data.y = over_w ? data.w : data.x;
    } else if (task->out_bits) {
        data.y = stage_output(self, BUFFER_Y, packed_bytes(task->out_bits, task->call.y_count),
                              tensor_alignment(self, task->out_bits));
    }
    return data;
}

void stage_take_outputs(stage *self, tensors data) {
    const size_t bytes = packed_bytes(self->task.out_bits, self->task.call.y_count);
    if (bytes)
        memcpy(self->reply->y, data.y, bytes);
    if (data.scales && self->task.kind == JOB_BLOCK_QUANTIZE)
        memcpy((uint8_t *)self->reply->y + bytes, data.scales, self->task.call.blocks.scale_count);
}

exactq_call stage_call(stage *self) {
    exactq_call call = self->task.call;
    call.dialect = self->task.dialect;
    call.desc.shape = self->task.shape;
    call.desc.w_shape = self->task.w_bits ? self->task.w_shape : NULL;
    for (size_t i = 0; i < call_member_count; i++) {
        const call_member *member = &call_members[i];
        if (member->room || !*array_in(&call, member))
            continue;
        const void **array = array_in(&call, member);
        const size_t width = storage_width(member->stored);
        size_t length = array_length(&call, member);
        /* Beside a w_scale, the library may read only the first scale. */
        if (length > 1 && !self->adapter && call.desc.w_scale &&
            array == (const void **)&call.desc.scale)
            length = 1;
        *array = stage_input(self, (buffer_id)(BUFFER_MEMBERS + i), *array, length * width, width);
    }
    return call;
}

/* Checking ----------------------------------------------------------------------------------- */

static void report_access(stage *self, const char *verb, buffer_id id, uintptr_t address) {
    const arena *memory = &self->buffers[id].memory;
    answer_set(self->reply, OUTCOME_FAILED, "%s outside %s: at byte %td of a buffer of %zu", verb,
               buffer_name(id), (ptrdiff_t)(address - (uintptr_t)memory->data), memory->bytes);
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
        answer_set(self->reply, OUTCOME_FAILED, "changed its input, %s", buffer_name(id));
    buffer->in_use = false;
}

void stage_spoil_desc(stage *self) {
    for (buffer_id id = BUFFER_MEMBERS; id < BUFFER_COUNT; id++) {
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

/* Not the program's first state: one linked with -ffast-math starts out flushing to zero. */
static void reset_float_state(void) {
    float_state_write(float_state_of(&(modifiers){0}));
}

void stage_enter(stage *self) {
    float_state_write(float_state_of(&self->task.how));
    self->float_state = float_state_read();
}

void stage_leave(stage *self) {
    uint64_t after = float_state_read();
    reset_float_state();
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
        platform_watch_crashes(); /* only now, after a fuzzer or test runner has set its own */
    self->task = *task;
    self->reply = reply;
    reset_float_state();
    crash event = platform_catch_crash(run_backend, self);
    if (event.signal) {
        reset_float_state();
        report_crash(self, event);
    }
    for (buffer_id id = 0; id < BUFFER_COUNT; id++)
        check_buffer(self, id);
}

void stage_free(stage *self) {
    for (buffer_id id = 0; id < BUFFER_COUNT; id++)
        arena_free(&self->buffers[id].memory);
}
