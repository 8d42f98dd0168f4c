/* The host's side of the protocol: a target in another process. */
#include "target/kinds.h"
#include "target/translate.h"
#include "worker/platform.h"
#include "worker/protocol.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker_target {
    job_target jobs;
    launch start;
    process child;
    wire request, response;
    exactq_adapter adapter; /* as it was declared */
    int emulator_status;    /* how it ended, if it did while an answer was due */
    char name[PATH_MAX];
} worker_target;

/* Puts the next frame in `response`. Otherwise it stops the worker, and says what that did:
 * OUTCOME_FAILED if that is surely the kernel's doing, and OUTCOME_BROKEN if a link could be at
 * fault. */
static outcome receive_frame(worker_target *self, message *what) {
    process *child = &self->child;
    wire *frame = &self->response;
    bool has_header = false;
    while (!has_header || child->received_bytes < frame->length) {
        receive_status step = process_receive(child);
        if (step != RECEIVED_SOME) {
            const bool is_qemu = self->jobs.base.emulated && step == RECEIVED_END;
            self->emulator_status = is_qemu ? process_exit_status(child) : 0;
            bool partly = child->received_bytes > 0;
            message fate;
            const bool crashed = process_explain(child, step, &fate);
            const bool hung = step == RECEIVE_TIMED_OUT && self->jobs.base.emulated;
            message_set(what, "%s%s", partly ? "answered short, and " : "", fate.text);
            return crashed || hung ? OUTCOME_FAILED : OUTCOME_BROKEN;
        }
        if (has_header || child->received_bytes < WIRE_HEADER_BYTES)
            continue;
        has_header = wire_begin_reading(frame, child->received);
        if (!has_header) {
            message_set(what, "sent bytes that are not this exactq's worker protocol");
            process_kill(child);
            return OUTCOME_BROKEN;
        }
    }
    memcpy(frame->bytes, child->received, frame->length);
    process_consume(child, frame->length);
    return OUTCOME_ANSWERED;
}

static bool check_greeting(worker_target *self, greeting *hello, message *error) {
    protocol_greeting(&self->response, hello);
    exactq_isa isa = self->jobs.isa;
    if (!wire_end_reading(&self->response))
        message_set(error, "the worker's greeting is garbled");
    else if (hello->problem[0])
        message_set(error, "%s", hello->problem);
    else if (!hello->has_adapter && isa != EXACTQ_ISA_BEST && !(hello->isas & EXACTQ_BIT(isa)))
        message_set(error, "the worker's CPU cannot run %s", exactq_isa_name(isa));
    else
        return true;
    process_kill(&self->child);
    return false;
}

static bool start_worker(worker_target *self, greeting *hello, message *error) {
    if (!process_start(&self->child, &self->start, error))
        return false;
    process_ask(&self->child, NULL, 0, START_SECONDS);
    message what;
    if (receive_frame(self, &what) == OUTCOME_ANSWERED)
        return check_greeting(self, hello, error);
    message_set(error, "the worker did not start: it %s", what.text);
    return false;
}

/* Silence and garbage are the kernel's fault only where there is no link to break. */
static void answer_lost(const worker_target *self, answer *reply, const char *what) {
    if (self->jobs.base.over_link)
        answer_set(reply, OUTCOME_BROKEN, "the link to the worker broke: the launcher %s", what);
    else
        answer_set(reply, OUTCOME_FAILED, "%s", what);
}

static void read_answer(worker_target *self, const job *task, answer *reply) {
    target *base = &self->jobs.base;
    protocol_answer(&self->response, task, reply);
    protocol_feedback(&self->response, &base->seen);
    if (!wire_end_reading(&self->response)) {
        base->seen = (feedback){0};
        *reply = (answer){.y = reply->y, .params = reply->params};
        answer_lost(self, reply, "sent an answer that does not fit the case");
    }
    /* Whatever went wrong may have damaged its memory, so the next case gets a new process. */
    if (reply->outcome == OUTCOME_FAILED && base->built && base->built->counts_coverage)
        process_stop(&self->child);
    else if (reply->outcome == OUTCOME_FAILED || reply->outcome == OUTCOME_BROKEN)
        process_kill(&self->child);
}

/* False, with no answer, if the worker ran out of memory. */
static bool try_remotely(worker_target *self, const job *task, answer *reply) {
    job_target *jobs = &self->jobs;
    jobs->base.seen = (feedback){0};
    self->emulator_status = 0;
    message what;
    if (!self->child.id && !start_worker(self, &(greeting){0}, &what)) {
        answer_set(reply, OUTCOME_BROKEN, "%s", what.text);
        return true;
    }
    job sent = *task;
    wire_begin_writing(&self->request);
    protocol_job(&self->request, &sent);
    wire_end_writing(&self->request);
    size_t answer_bytes = job_y_bytes(task) + (job_result_count(task) * sizeof(derived));
    if (self->request.overrun || answer_bytes > WIRE_MAX_BYTES / 2) {
        answer_set(reply, OUTCOME_BROKEN, "a worker takes up to 1 GiB a call, and gives 512 MiB");
        return true;
    }
    process_ask(&self->child, self->request.bytes, self->request.length,
                task->kind == JOB_SWEEP ? SWEEP_SECONDS : ANSWER_SECONDS);
    process_hurry(&self->child, jobs->base.patience);
    const outcome ending = receive_frame(self, &what);
    if (ending == OUTCOME_ANSWERED)
        read_answer(self, task, reply);
    else if (self->emulator_status == WORKER_OUT_OF_MEMORY)
        return false;
    else if (self->emulator_status == WORKER_EMULATOR_ABORTED)
        answer_set(reply, OUTCOME_BROKEN,
                   "the emulator aborted, and not the kernel. qemu 7.2 does so on vfcvt.rtz and "
                   "vfncvt.rtz: use the forms without rtz, or a later qemu-user");
    else if (ending == OUTCOME_BROKEN)
        answer_lost(self, reply, what.text);
    else
        answer_set(reply, OUTCOME_FAILED, "%s", what.text);
    return true;
}

/* A new worker has the room that earlier cases' buffers took. */
static void execute_remotely(job_target *jobs, const job *task, answer *reply) {
    worker_target *self = (worker_target *)jobs;
    for (int tries = self->child.id ? 2 : 1; tries > 0; tries--)
        if (try_remotely(self, task, reply))
            return;
    answer_set(reply, OUTCOME_SKIPPED, "the case does not fit the target's memory");
}

static void restart_worker(target *base) {
    process_stop(&((worker_target *)base)->child);
}

static void close_worker(target *base) {
    worker_target *self = (worker_target *)base;
    process_stop(&self->child);
    launch_free(&self->start);
    wire_free(&self->request);
    wire_free(&self->response);
    free(self);
}

target *open_worker(const char *name, exactq_isa isa, launch start, message *error) {
    worker_target *self = allocate(1, sizeof *self);
    (void)snprintf(self->name, sizeof self->name, "%s", name);
    job_target_init(&self->jobs, self->name, isa);
    self->jobs.execute = execute_remotely;
    self->start = start;
    target *base = &self->jobs.base;
    base->restart = restart_worker;
    base->close = close_worker;
    greeting hello = {0};
    message cause;
    if (!start_worker(self, &hello, &cause)) {
        message_set(error, "%s: %s", name, cause.text);
        close_worker(base);
        return NULL;
    }
    base->third_party = hello.has_adapter;
    self->adapter = hello.adapter;
    if (hello.has_adapter)
        base->supports = support_from_adapter(&self->adapter);
    return base;
}
