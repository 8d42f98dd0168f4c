/* Where a kernel is called: it lays out guarded buffers and sets the floating-point state as the
 * modifiers say, and afterwards reports any rule that the kernel broke. */
#ifndef ORACLE_WORKER_STAGE_H
#define ORACLE_WORKER_STAGE_H

#include "worker/arena.h"
#include "worker/job.h"
#include "worker/members.h"

/* NOLINTNEXTLINE(cert-int09-c,readability-enum-initial-value): some follow from a count. */
typedef enum buffer_id {
    BUFFER_X,
    BUFFER_W,
    BUFFER_Y,
    BUFFER_SCALES,
    BUFFER_TABLE,
    BUFFER_SHUFFLED,
    BUFFER_X_ROWS,
    BUFFER_Y_ROWS,
    BUFFER_PLAN,
    BUFFER_PARAMS,
    BUFFER_MIN,
    BUFFER_MAX,
    BUFFER_PLAN_COPY,
    BUFFER_MEMBERS, /* the first of one for each member of the call */
    BUFFER_COUNT = BUFFER_MEMBERS + MAX_CALL_MEMBERS
} buffer_id;

/* What an output holds before the call. */
enum { STAGE_FILL = 0xa5 };

typedef struct staged_buffer {
    arena memory;
    bool in_use;
    const void *must_equal; /* after the call, if it is an input */
} staged_buffer;

typedef struct stage stage;

/* Runs `task` on the stage, and fills in `reply`. */
typedef void backend(stage *self);

/* Zero it, then set `run`, and `adapter` if that runs a user's kernel. */
struct stage {
    backend *run;
    const exactq_adapter *adapter;

    job task;
    answer *reply;
    staged_buffer buffers[BUFFER_COUNT];
    uint64_t float_state;
};

backend run_library, run_adapter;

void stage_execute(stage *self, const job *task, answer *reply);
void stage_free(stage *self);

/* For backends ------------------------------------------------------------------------------- */

typedef struct tensors {
    void *x, *y, *w;
    uint8_t *scales; /* of blocks */
} tensors;

/* Guarded copies. With `in_place` among the modifiers and types of one width, `y` is an input. */
tensors stage_tensors(stage *self);
exactq_call stage_call(stage *self); /* all but its tensors */
void *stage_input(stage *self, buffer_id id, const void *source, size_t bytes, size_t alignment);
void *stage_output(stage *self, buffer_id id, size_t bytes, size_t alignment);

/* Copies the outputs to the answer. */
void stage_take_outputs(stage *self, tensors data);

/* Checks the copies that stage_call made, then overwrites them. */
void stage_spoil_desc(stage *self);

/* These go around each call of the kernel. No floating-point work may be done between them. */
void stage_enter(stage *self);
void stage_leave(stage *self);

void stage_sweep(stage *self, const sweep_kernel *kernel);

#endif
