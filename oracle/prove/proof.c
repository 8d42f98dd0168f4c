#include "prove/proof.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATED_INPUTS = 4000 }; /* a history holds as many calls */

ref_call proof_tensor(const proof *how, const parameter_set *set) {
    const support *takes = &how->subject->supports;
    ref_call tensor = set->call;
    if (set->has_layout || !ref_op_takes(tensor.op, REF_AXIS) ||
        (ref_channel_count(&tensor) > 1 ? takes->per_channel : takes->per_tensor))
        return tensor;
    const size_t count = set->has_shape ? ref_element_count(&tensor) : 1;
    tensor.layout = takes->per_tensor ? REF_PER_TENSOR : REF_PER_AXIS;
    tensor.shape = takes->per_tensor ? (ref_shape){1, {count}} : (ref_shape){2, {1, count}};
    return tensor;
}

/* A call of up to `most` elements in the set's layout, with its parameters in every channel. A
 * kernel picks its loop by the last dimensions, so those are kept. The first takes the rest. */
static ref_call batch_call(const proof *how, const parameter_set *set, size_t most) {
    ref_call batch = proof_tensor(how, set);
    const size_t last = batch.shape.rank - 1;
    const support *takes = &how->subject->supports;
    const size_t limit = takes->max_elements;
    most = most < input_count(&batch) ? most : (size_t)input_count(&batch);
    most = support_fit_length(takes, most < limit ? most : limit);
    most -= most > limit && most > takes->length_multiple ? takes->length_multiple : 0;
    if (takes_pairs(batch.op))
        return call_of_sets(set_for_length(set, most).call, set, 1);
    if (!set->has_shape && (batch.layout == REF_PER_TENSOR || ref_axis_of(&batch) != last))
        batch.shape.dims[last] = most;
    for (size_t i = batch.shape.rank; i-- > 0;) {
        batch.shape.dims[i] = i > 0 && batch.shape.dims[i] < most ? batch.shape.dims[i] : most;
        most /= batch.shape.dims[i] > 0 ? batch.shape.dims[i] : 1;
    }
    return call_of_sets(batch, set, 1);
}

/* Whether `w` has the last dimensions of `x`, so that it repeats as a whole. */
static bool repeats_along_x(const ref_call *call) {
    return ref_broadcast_index(&call->w_shape, &call->shape, call->w.count - 1) ==
           call->w.count - 1;
}

/* A kernel for the sweep loop that makes ordinary calls on a target. */
typedef struct relay {
    target *subject;
    trial last;
    void *y;
    uint16_t *pairs;     /* the keys that the loop writes in place of `x`, or NULL */
    call_history *calls; /* or NULL */
} relay;

/* Elements that share one of `w` have been given keys that agree on it. */
static void split_pairs(const uint16_t *pairs, const ref_call *call) {
    const uint8_t flip = (uint8_t)zero_key(call->in);
    uint8_t *x = call->x.data, *w = call->w.data;
    const bool repeats = repeats_along_x(call);
    for (size_t i = 0; i < call->x.count; i++)
        x[i] = (uint8_t)pairs[i] ^ flip;
    for (size_t i = 0; i < (repeats ? call->w.count : call->x.count); i++)
        w[repeats ? i : ref_broadcast_index(&call->w_shape, &call->shape, i)] =
            (uint8_t)(pairs[i] / BYTE_VALUES) ^ flip;
}

static bool relay_run(void *context) {
    relay *link = context;
    trial *last = &link->last;
    if (link->pairs)
        split_pairs(link->pairs, &last->call);
    result_free(&last->actual);
    last->actual = result_allocate(&last->call);
    last->outcome = target_run(link->subject, &last->call, &last->how, &last->actual, &last->why);
    if (link->calls)
        history_add(link->calls, last);
    if (last->outcome == OUTCOME_ANSWERED)
        memcpy(link->y, last->actual.y.data,
               ref_bytes(last->call.out, ref_element_count(&last->call)));
    return last->outcome == OUTCOME_ANSWERED;
}

static void sweep_by_calls(relay *link, const sweep_request *request, tally *part) {
    link->y = allocate(request->batch, sizeof(uint32_t));
    const ref_call *call = &link->last.call;
    link->pairs = takes_pairs(call->op) ? allocate(request->batch, sizeof *link->pairs) : NULL;
    const sweep_kernel kernel = {link->pairs ? link->pairs : call->x.data, link->y, relay_run,
                                 link};
    sweep_run(request, &kernel, link->calls != NULL, part);
    free(link->pairs);
    free(link->y);
}

outcome proof_request(const proof *how, const ref_call *call, const modifiers *way,
                      const sweep_request *request, tally *part, message *why) {
    target *subject = how->subject;
    outcome ending = OUTCOME_ANSWERED;
    if (subject->sweep && !takes_pairs(call->op)) {
        ending = subject->sweep(subject, call, way, request, part, why);
    } else {
        relay link = {.subject = subject, .last = {.call = *call, .how = *way}};
        sweep_by_calls(&link, request, part);
        result_free(&link.last.actual);
        ending = link.last.outcome;
        *why = link.last.why;
    }
    const bool stopped_early = request->rotation.calls > 0 && part->differing > 0;
    if (ending != OUTCOME_ANSWERED || stopped_early || part->inputs == request_inputs(request))
        return ending;
    message_set(why, "%s swept other inputs than it was asked to", subject->name);
    return OUTCOME_BROKEN;
}

/* Takes over `call`. */
static void open_with(const proof *how, ref_call call, reproduction *fault) {
    trial opening = trial_run(how->subject, call, NULL);
    if (opening.outcome == OUTCOME_ANSWERED && !trial_is_finding(&opening))
        history_add(&fault->earlier, &opening);
    trial_free(&opening);
}

/* A kernel may keep the first parameters that it saw, or the first `w`, so others come first. */
static void start_afresh(const proof *how, const ref_call *next, reproduction *fault) {
    trial_free(&fault->shown);
    history_clear(&fault->earlier);
    if (how->subject->restart)
        how->subject->restart(how->subject);
    open_with(how, batch_call(how, fault->other_set, 1), fault);
    if (!takes_pairs(next->op))
        return;
    const ref_call other = call_copy(next);
    for (size_t i = 0; i < other.w.count; i++)
        ((uint8_t *)other.w.data)[i] ^= UINT8_MAX;
    open_with(how, other, fault);
}

/* The calls are made at least against each guard page, because each has its own fill for outputs
 * that are left unwritten. Short ones are made many times, for a fault that counts calls. */
void proof_first_fault(const proof *how, ref_call call, modifiers way, const sweep_request *request,
                       reproduction *fault) {
    start_afresh(how, &call, fault);
    relay link = {how->subject, {.call = call, .how = way}, .calls = &fault->earlier};
    trial *last = &link.last;
    tally part = {.ranges = &(key_range){0, 0}, .capacity = 1};
    for (int round = 1;; round++, last->how.guard_before = !last->how.guard_before) {
        sweep_by_calls(&link, request, &part);
        if (last->outcome != OUTCOME_ANSWERED || part.differing > 0 ||
            (round > 1 && part.inputs >= REPEATED_INPUTS))
            break;
    }
    case_free(&fault->earlier.calls[--fault->earlier.count]);
    last->expected = result_of(&call);
    if (last->outcome == OUTCOME_ANSWERED)
        last->difference =
            result_judge(&last->call, &last->expected, &last->actual, how->subject->third_party);
    fault->shown = *last;
}

static void try_piece(const proof *how, const parameter_set *set, const ref_call *batch,
                      key_range piece, bool judged, set_result *found) {
    key_range ranges[SWEEP_REPLY_RANGES];
    tally part = {.ranges = ranges, .capacity = SWEEP_REPLY_RANGES};
    sweep_request request =
        request_for(set, ref_element_count(batch), piece, how->sample, how->subject->third_party);
    const uint64_t asked = request_inputs(&request);
    const outcome ending = proof_request(how, batch, &(modifiers){0}, &request, &part, &found->why);
    request_free(&request);
    if (!judged && ending != OUTCOME_BROKEN) {
        found->outside += asked;
        found->outside_differing += ending == OUTCOME_ANSWERED ? part.differing : asked;
        if (ending == OUTCOME_FAILED)
            found->outside_failure = found->why;
    } else if (ending == OUTCOME_ANSWERED) {
        set_result_add_piece(found, set, piece, &part);
    } else {
        found->ending = ending;
        found->failed_piece = piece;
    }
}

static uint32_t in_domain(const parameter_set *set, uint32_t key) {
    const ref_terms terms = key_terms(set, key);
    return ref_element_in_domain(&set->call, &terms);
}

static bool is_declared(const proof *how, const parameter_set *set, uint32_t key) {
    const ref_interval bounds = how->subject->supports.fields[REF_X].bounds;
    return !proof_is_bounded(how) || takes_pairs(set->call.op) ||
           ref_contains(bounds, key_value(set->call.in, key));
}

bool proof_is_bounded(const proof *how) {
    const ref_interval bounds = how->subject->supports.fields[REF_X].bounds;
    return isfinite(bounds.min) || isfinite(bounds.max);
}

bool proof_judges(const proof *how, const parameter_set *set, uint32_t key) {
    return is_declared(how, set, key) &&
           (!how->subject->third_party || how->everywhere || in_domain(set, key));
}

/* The first key of the piece whose value is not below `bound`, or else the one after it. A piece
 * holds only NaNs, or none. */
static uint64_t first_key_from(ref_type type, key_range piece, double bound) {
    uint64_t low = piece.first, high = (uint64_t)piece.last + 1;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        if (key_value(type, (uint32_t)middle) >= bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Leaves out the inputs that the kernel does not declare, and counts them. False if none is left.
 */
static bool keep_declared(const proof *how, const parameter_set *set, key_range *piece,
                          set_result *found) {
    if (!proof_is_bounded(how) || takes_pairs(set->call.op))
        return true;
    const ref_interval bounds = how->subject->supports.fields[REF_X].bounds;
    const uint64_t first = first_key_from(set->call.in, *piece, bounds.min);
    const uint64_t end =
        isinf(bounds.max) ? (uint64_t)piece->last + 1
                          : first_key_from(set->call.in, *piece, nextafter(bounds.max, INFINITY));
    found->outside += range_size(*piece) - (end - first);
    *piece = (key_range){(uint32_t)first, (uint32_t)(end - 1)};
    return first < end;
}

static void try_by_domain(const proof *how, const parameter_set *set, const ref_call *batch,
                          key_range piece, set_result *found) {
    const plateau_list domain = find_plateaus(in_domain, set, piece);
    for (size_t i = 0; i < domain.count && found->ending == OUTCOME_ANSWERED; i++) {
        piece.last = domain.items[i].last;
        try_piece(how, set, batch, piece, domain.items[i].output, found);
        piece.first = piece.last + 1;
    }
    free(domain.items);
}

void proof_sweep(const proof *how, const parameter_set *set, key_range keys, set_result *found) {
    ref_call batch = batch_call(how, set, SWEEP_BATCH);
    if (target_skips(how->subject, &batch, &found->why))
        found->ending = OUTCOME_SKIPPED;
    key_range pieces[MAX_PIECES];
    const size_t count = cut_into_pieces(set, keys, pieces);
    for (size_t i = 0; i < count && found->ending == OUTCOME_ANSWERED; i++) {
        if (!keep_declared(how, set, &pieces[i], found))
            continue;
        if (!how->subject->third_party || how->everywhere)
            try_piece(how, set, &batch, pieces[i], true, found);
        else
            try_by_domain(how, set, &batch, pieces[i], found);
    }
    call_free(&batch);
}

static void find_batch(const proof *how, const parameter_set *set, size_t most, key_range piece,
                       reproduction *fault) {
    const ref_call batch = batch_call(how, set, most);
    sweep_request request =
        request_for(set, ref_element_count(&batch), piece, how->sample, how->subject->third_party);
    proof_first_fault(how, batch, (modifiers){0}, &request, fault);
    request_free(&request);
}

void proof_reproduce(const proof *how, const parameter_set *set, key_range keys,
                     const set_result *found, reproduction *fault) {
    const bool failed = has_failure(found);
    const key_range piece = failed ? found->failed_piece : found->smallest_piece;
    const uint32_t suspect = failed ? piece.first : found->smallest;
    const uint32_t neutral = takes_pairs(set->call.op) ? neutral_key(set) : zero_key(set->call.in);
    const uint32_t key = found->by_position ? neutral : suspect;
    find_batch(how, set, 1, (key_range){key, key}, fault);
    /* A short call of pairs, with the suspect in the lane that the sweep gave it. */
    for (uint32_t size = 2; size <= LANES && !found->by_position; size *= 2) {
        const uint32_t first = suspect - (suspect - piece.first) % size;
        const uint32_t last = piece.last - first < size ? piece.last : first + size - 1;
        if (takes_pairs(set->call.op) && !trial_is_finding(&fault->shown))
            find_batch(how, set, size, (key_range){first, last}, fault);
    }
    if (!trial_is_finding(&fault->shown) && !found->by_position)
        find_batch(how, set, SWEEP_BATCH, piece, fault);
    if (!trial_is_finding(&fault->shown)) {
        set_result again = set_result_allocate(1);
        proof_positions(how, set, keys, &again, fault);
        free(again.judged.ranges);
    }
    if (trial_is_finding(&fault->shown) && how->subject->restart)
        history_trim(&fault->earlier, how->subject, &fault->shown);
    else
        history_clear(&fault->earlier);
    fault->earlier.is_flaky |= !trial_is_finding(&fault->shown);
}
