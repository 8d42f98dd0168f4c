/* Sends damaged calls to the public API. It must refuse exactly those that the reference refuses,
 * and every misuse, and a refusal must write nothing. An input is a few damages, then a valid call
 * in the usual encoding. */
#include "engine/damage.h"
#include "engine/input.h"
#include "engine/libfuzzer.h"
#include "engine/mutate.h"
#include "target/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ELEMENTS = 64, FILL = 0xa5, DAMAGES = 3, PREFIX = DAMAGES * DAMAGE_BYTES };

/* Everything that a call may write, with room for any type that a damage may name. */
typedef struct outputs {
    uint8_t y[MAX_ELEMENTS * sizeof(double)];
    exactq_params params[MAX_ELEMENTS];
    float min[MAX_ELEMENTS], max[MAX_ELEMENTS];
    int32_t multiplier, shift;
    size_t plan_bytes;
    const exactq_plan *plan;
    uint8_t memory[1 << 16];
} outputs;

static outputs written, untouched;
static const ref_call *current;

static void require(bool condition, const char *entry, const char *complaint) {
    if (condition)
        return;
    const char *refusal = ref_refusal(current);
    fprintf(stderr, "\nFINDING: %s %s\nThe reference says: %s\n", entry, complaint,
            refusal ? refusal : "the call is valid");
    damage_print(stderr, current);
    abort();
}

static void check(const char *entry, exactq_status status, bool valid) {
    require(!valid || status == EXACTQ_OK, entry, exactq_status_message(status));
    require(valid || status != EXACTQ_OK, entry, "accepted an invalid call");
    require(valid || memcmp(&written, &untouched, sizeof written) == 0, entry,
            "wrote something before it refused");
    require(*exactq_status_message(status) != '\0', entry, "gave a status with no message");
    written = untouched;
}

static bool is_small(const ref_call *call) {
    return ref_element_count(call) <= MAX_ELEMENTS && ref_channel_count(call) <= MAX_ELEMENTS;
}

/* Calls every entry point that takes the op's descriptor. */
static void call_with(const exactq_desc *desc, const ref_call *call, bool valid) {
    if (call->op == REF_MIN_MAX) {
        check("exactq_min_max", exactq_min_max(desc, call->x, written.min, written.max), valid);
    } else if (call->op == REF_DYNAMIC_QUANTIZE) {
        check("exactq_dynamic_quantize",
              exactq_dynamic_quantize(desc, call->x, written.y, written.params), valid);
    } else {
        check("exactq_apply", exactq_apply(desc, call->x, written.y), valid);
        check("exactq_plan_init",
              exactq_plan_init(desc, written.memory, sizeof written.memory, &written.plan), valid);
        if (valid)
            check("exactq_plan_size", exactq_plan_size(desc, &written.plan_bytes), true);
    }
}

/* Breaks a valid descriptor in a way that a case cannot express; false if this way does not apply.
 */
static bool misuse_desc(exactq_desc *desc, ref_op op, damage how) {
    const int beyond = 64 + (int)(how.value % INT16_MAX);
    const int unknown = how.index % 2 ? beyond : -beyond;
    switch (how.field % 12) {
    case 0:
        desc->size = how.value % offsetof(exactq_desc, out_scale);
        return true;
    case 1:
        desc->op = (exactq_op)unknown;
        return op_takes_params(op);
    case 2:
        desc->dialect = (exactq_dialect)unknown;
        return op != REF_MIN_MAX;
    case 3:
        desc->in = (exactq_type)unknown;
        return true;
    case 4:
        desc->out = (exactq_type)unknown;
        return op != REF_MIN_MAX;
    case 5:
        desc->layout = (exactq_layout)unknown;
        return true;
    case 6:
        desc->isa = (exactq_isa)(how.index % 2 ? unknown : (int)(how.value % 16));
        return desc->isa != EXACTQ_ISA_BEST && !exactq_isa_available(desc->isa);
    case 7:
        desc->rank = EXACTQ_MAX_RANK + 1 + how.value % UINT32_MAX;
        return true;
    case 8:
        desc->shape = NULL;
        return desc->rank > 0;
    case 9:
        desc->scale = NULL;
        desc->scale_f64 = NULL;
        *(how.index % 2 ? &desc->multiplier : &desc->shift) = NULL;
        return op_takes_params(op) && desc->param_count > 0;
    case 10:
        desc->zero_point_count = desc->param_count + 2 + how.value % UINT32_MAX;
        return op_takes_params(op);
    default:
        desc->param_count += 1 + how.value % UINT32_MAX;
        return true;
    }
}

static void misuse_plan(const exactq_desc *desc, const ref_call *call, damage how) {
    size_t bytes = 0;
    require(exactq_plan_size(desc, &bytes) == EXACTQ_OK, "exactq_plan_size", "changed its mind");
    check("exactq_plan_init, given too little memory,",
          exactq_plan_init(desc, written.memory, how.value % bytes, &written.plan), false);
    void *memory = allocate(bytes, 1);
    const exactq_plan *plan = NULL;
    check("exactq_plan_init", exactq_plan_init(desc, memory, bytes, &plan), true);

    const size_t count = ref_element_count(call);
    const size_t granule = exactq_plan_granule(plan);
    const size_t begin = how.index % (count + 2);
    const size_t end = how.value % (count + 2);
    check("exactq_run_range", exactq_run_range(plan, call->x, written.y, begin, end),
          begin <= end && end <= count && (begin % granule == 0 || begin == count) &&
              (end % granule == 0 || end == count));
    if (count > 0) {
        check("exactq_run, given no input,", exactq_run(plan, NULL, written.y), false);
        check("exactq_run, given no output,", exactq_run(plan, call->x, NULL), false);
        const size_t shift = how.value % ref_bytes(how.index % 2 ? call->in : call->out, count);
        const uint8_t *x = written.y + (how.index % 2 ? 0 : shift);
        uint8_t *y = written.y + (how.index % 2 ? shift : 0);
        const bool in_place = x == y && ref_type_of(call->in)->bits == ref_type_of(call->out)->bits;
        check("exactq_run, given buffers that overlap,", exactq_run(plan, x, y), in_place);
        check("exactq_apply, given buffers that overlap,", exactq_apply(desc, x, y), in_place);
    }
    free(memory);
}

static void call_scalar_op(const ref_call *call) {
    const exactq_dialect dialect = (exactq_dialect)(call->dialect + 1);
    const bool valid = !ref_refusal(call);
    if (call->op == REF_SPLIT_MULTIPLIER)
        check("exactq_split_multiplier",
              exactq_split_multiplier(dialect, call->real, &written.multiplier, &written.shift),
              valid);
    else
        check("exactq_choose_params",
              exactq_choose_params(dialect, (exactq_type)(call->out + 1), (float)call->min,
                                   (float)call->max, written.params),
              valid);
}

/* Whether the count fits size_t, but no buffer could hold it. Either side may refuse that. */
static bool is_beyond_memory(const ref_call *call) {
    size_t count = 1;
    for (size_t i = 0; i < call->rank; i++)
        if (__builtin_mul_overflow(count, call->shape[i], &count))
            return false;
    return count > PTRDIFF_MAX / sizeof(double);
}

static void call_tensor_op(const ref_call *call, damage misuse) {
    const bool well_formed = !ref_form_refusal(call);
    if (well_formed ? !is_small(call) : is_beyond_memory(call))
        return;
    /* Only a call that is well formed has a channel count for the translation to ask for. */
    ref_call described = *call;
    if (!well_formed && !op_takes_params(call->op))
        described.layout = REF_PER_TENSOR;
    exactq_desc desc = desc_from_call(&described, EXACTQ_ISA_BEST);
    desc.layout = (exactq_layout)call->layout;
    desc.axis = call->axis;
    const bool valid = !ref_refusal(call);
    call_with(&desc, call, valid);
    exactq_desc misused = desc;
    if (valid && misuse_desc(&misused, call->op, misuse))
        call_with(&misused, call, false);
    if (valid && op_takes_params(call->op))
        misuse_plan(&desc, call, misuse);
    desc_free(&desc);
}

static call_filter small_calls(void) {
    call_filter calls = {support_everything(), false};
    calls.within.max_elements = MAX_ELEMENTS;
    return calls;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input;
    if (size < PREFIX || !input_decode(data + PREFIX, size - PREFIX, &input))
        return REJECT_INPUT;
    ref_call *call = &input.call;
    if (!is_small(call)) {
        call_free(call);
        return REJECT_INPUT;
    }
    memset(&untouched, FILL, sizeof untouched);
    written = untouched;
    current = call;
    if (op_takes_tensor(call->op)) {
        void *roomy = allocate(MAX_ELEMENTS, sizeof(double));
        memcpy(roomy, call->x, ref_bytes(call->in, ref_element_count(call)));
        free(call->x);
        call->x = roomy;
    }
    for (size_t i = 1; i < DAMAGES; i++)
        damage_apply(damage_decode(data + i * DAMAGE_BYTES), call);
    damage_round_floats(call);
    if (op_takes_tensor(call->op))
        call_tensor_op(call, damage_decode(data));
    else
        call_scalar_op(call);
    call_free(call);
    return KEEP_INPUT;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    if (capacity <= PREFIX)
        return size;
    rng random = {seed};
    const bool keep_call = size > PREFIX && rng_percent(&random, 50);
    for (size_t i = 0; i < DAMAGES; i++)
        if (size <= PREFIX || rng_percent(&random, 60))
            damage_invent(&random, data + i * DAMAGE_BYTES);
    if (keep_call)
        return size;
    const call_filter calls = small_calls();
    const size_t old = size > PREFIX ? size - PREFIX : 0;
    return PREFIX + mutate(&calls, data + PREFIX, old, capacity - PREFIX, seed);
}
