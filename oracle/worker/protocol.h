/* What the host and a worker say. The worker starts with a greeting; then each job gets an answer,
 * followed by feedback in the same frame. The worker exits when its input ends. */
#ifndef ORACLE_WORKER_PROTOCOL_H
#define ORACLE_WORKER_PROTOCOL_H

#include "worker/feedback.h"
#include "worker/job.h"
#include "worker/wire.h"

#include <exactq/adapter.h>

typedef struct greeting {
    char problem[ANSWER_WHY_SIZE]; /* why it cannot serve, or empty */
    uint32_t isas;                 /* the set of those that its libexactq can run */
    uint8_t has_adapter;
    exactq_adapter adapter; /* only the part that says which calls it takes */
} greeting;

void protocol_greeting(wire *frame, greeting *hello);
void protocol_job(wire *frame, job *task);
void protocol_answer(wire *frame, const job *task, answer *reply);
void protocol_feedback(wire *frame, feedback *seen);

#endif
