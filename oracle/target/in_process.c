/* The targets that run in this process: the reference, and libexactq on the ISAs of this CPU. */
#include "target/kinds.h"
#include "target/translate.h"
#include "worker/stage.h"

#include <stdlib.h>

static outcome run_reference(target *self, const ref_call *call, const modifiers *how,
                             ref_result *result, message *why) {
    (void)self;
    (void)how;
    if (!call_check(call, 0, why))
        return OUTCOME_REFUSED;
    ref_evaluate(call, result);
    return OUTCOME_ANSWERED;
}

static void close_reference(target *self) {
    free(self);
}

target *open_reference(void) {
    target *self = allocate(1, sizeof *self);
    *self = (target){.name = "reference",
                     .supports = support_everything(),
                     .run = run_reference,
                     .close = close_reference};
    return self;
}

typedef struct library_target {
    job_target jobs;
    stage on;
} library_target;

static void execute_here(job_target *self, const job *task, answer *reply) {
    stage_execute(&((library_target *)self)->on, task, reply);
}

static void close_library(target *self) {
    stage_free(&((library_target *)self)->on);
    free(self);
}

target *open_in_process(const char *name, exactq_isa isa) {
    library_target *self = allocate(1, sizeof *self);
    job_target_init(&self->jobs, name, isa);
    self->jobs.base.close = close_library;
    self->jobs.execute = execute_here;
    self->on.run = run_library;
    return &self->jobs.base;
}
