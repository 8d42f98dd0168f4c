#include "prove/proof.h"

#include "generate/generate.h"
#include "prove/jobs.h"

#include <stdlib.h>
#include <string.h>

/* A kernel for the sweep loop that makes ordinary calls on a target. */
typedef struct relay {
    target *subject;
    const ref_call *call;
    void *y;
    outcome ending;
    message *why;
} relay;

/* One row of elements. It is a channel if the parameters were, as far as the target allows. */
static ref_call row_call(const target *subject, const ref_call *call, size_t count) {
    ref_call row = *call;
    const bool per_channel = subject->supports.per_channel &&
                             (call->layout != REF_PER_TENSOR || !subject->supports.per_tensor);
    row.layout = per_channel ? REF_PER_AXIS : REF_PER_TENSOR;
    row.axis = 0;
    row.block = 0;
    row.rank = per_channel ? 2 : 1;
    row.shape[0] = 1;
    row.shape[row.rank - 1] = count;
    call_allocate(&row);
    row.params[0] = call->params[0];
    return row;
}

static ref_call batch_call(const target *subject, const ref_call *call) {
    uint64_t count = key_count(call->in) < SWEEP_MAX_BATCH ? key_count(call->in) : SWEEP_MAX_BATCH;
    if (count > subject->supports.max_elements && subject->supports.max_elements > 0)
        count = subject->supports.max_elements;
    return row_call(subject, call, (size_t)count);
}

static bool relay_run(void *context) {
    relay *link = context;
    ref_result result = result_allocate(link->call);
    link->ending = target_run(link->subject, link->call, NULL, &result, link->why);
    if (link->ending == OUTCOME_ANSWERED)
        memcpy(link->y, result.y, ref_bytes(link->call->out, ref_element_count(link->call)));
    result_free(&result);
    return link->ending == OUTCOME_ANSWERED;
}

static outcome sweep_by_calls(target *subject, const ref_call *batch, const sweep_job *job,
                              bool stop_early, tally *part, message *why) {
    uint32_t y[SWEEP_MAX_BATCH];
    relay link = {subject, batch, y, OUTCOME_ANSWERED, why};
    sweep_run(job, &(sweep_kernel){batch->x, y, relay_run, &link}, stop_early, part);
    return link.ending;
}

static outcome sweep(target *subject, const ref_call *batch, const sweep_job *job, tally *part,
                     message *why) {
    if (!subject->sweep)
        return sweep_by_calls(subject, batch, job, false, part, why);
    const size_t bytes = job_encode(job, NULL);
    uint8_t *request = allocate(bytes, 1);
    uint8_t reply[SWEEP_REPLY_BYTES];
    job_encode(job, request);
    const outcome ending = subject->sweep(subject, batch, request, bytes, reply, why);
    free(request);
    if (ending != OUTCOME_ANSWERED || reply_decode(reply, part))
        return ending;
    message_set(why, "%s gave a malformed reply to a sweep", subject->name);
    return OUTCOME_BROKEN;
}

static uint64_t inputs_of(const sweep_job *job) {
    uint64_t count = 0;
    for (size_t i = 0; i < job->span_count; i++)
        count += job->spans[i].count;
    return count;
}

static void try_piece(const proof *how, const ref_call *batch, key_range piece, bool judged,
                      findings *found) {
    key_range ranges[SWEEP_REPLY_RANGES];
    tally part = {.ranges = ranges, .capacity = SWEEP_REPLY_RANGES};
    sweep_job job = job_for(batch, piece, how->sample, how->subject->third_party);
    const uint64_t asked = inputs_of(&job);
    outcome ending = sweep(how->subject, batch, &job, &part, &found->why);
    job_free(&job);
    if (ending == OUTCOME_ANSWERED && part.inputs != asked) {
        message_set(&found->why, "%s swept other inputs than it was asked to", how->subject->name);
        ending = OUTCOME_BROKEN;
    }
    if (!judged && ending != OUTCOME_BROKEN) {
        found->outside += asked;
        found->outside_differing += ending == OUTCOME_ANSWERED ? part.differing : asked;
    } else if (ending == OUTCOME_ANSWERED) {
        findings_add_piece(found, batch->in, piece, &part);
    } else {
        found->ending = ending;
        found->failed_piece = piece;
    }
}

static uint32_t in_domain(const ref_call *call, uint32_t key) {
    return domain_has_element(call, call->params, key_value(call->in, key));
}

static void try_by_domain(const proof *how, const ref_call *batch, key_range piece,
                          findings *found) {
    const step_list domain = find_steps(in_domain, batch, piece);
    for (size_t i = 0; i < domain.count && found->ending == OUTCOME_ANSWERED; i++) {
        piece.last = domain.steps[i].last;
        try_piece(how, batch, piece, domain.steps[i].output, found);
        piece.first = piece.last + 1;
    }
    free(domain.steps);
}

void proof_range(const proof *how, const ref_call *call, key_range keys, findings *found) {
    ref_call batch = batch_call(how->subject, call);
    if (target_skips(how->subject, &batch, &found->why))
        found->ending = OUTCOME_SKIPPED;
    key_range pieces[MAX_PIECES];
    const size_t count = cut_into_pieces(call, keys, pieces);
    for (size_t i = 0; i < count && found->ending == OUTCOME_ANSWERED; i++) {
        if (how->subject->third_party && !how->everywhere)
            try_by_domain(how, &batch, pieces[i], found);
        else
            try_piece(how, &batch, pieces[i], true, found);
    }
    call_free(&batch);
}

/* The first batch of a piece on which the target is wrong or gives up. */
static ref_call faulty_batch(const proof *how, const ref_call *call, key_range piece) {
    key_range ranges[1];
    message why;
    ref_call batch = batch_call(how->subject, call);
    sweep_job job = job_for(&batch, piece, how->sample, how->subject->third_party);
    tally part = {.ranges = ranges, .capacity = 1};
    sweep_by_calls(how->subject, &batch, &job, true, &part, &why);
    job_free(&job);
    return batch;
}

trial proof_reproduce(const proof *how, const ref_call *call, const findings *found) {
    if (findings_has_failure(found))
        return trial_run(how->subject, faulty_batch(how, call, found->failed_piece), NULL);
    ref_call single = row_call(how->subject, call, 1);
    ref_store_bits(call->in, single.x, 0, key_bits(call->in, found->smallest));
    trial alone = trial_run(how->subject, single, NULL);
    if (trial_is_finding(&alone))
        return alone;
    trial_free(&alone);
    return trial_run(how->subject, faulty_batch(how, call, found->smallest_piece), NULL);
}
