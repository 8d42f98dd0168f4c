/* The usual practice, for comparison: uniform random parameters and inputs, and a tolerance of 1.
 * It is given the aimed generator's dialects, types and shapes, and guard pages, which flatters it.
 * Usage: fuzz_uniform OP CASES SEED, with the targets chosen as for a harness. Exits with 1 if it
 * notices a fault. */
#include "case/names.h"
#include "check/trial.h"
#include "engine/compare.h"
#include "engine/mutate.h"
#include "target/translate.h"

#include <math.h>
#include <stdlib.h>

/* A parameter that is not listed, such as the clamp, stays as the generator made it. */
static ref_interval usual_values(const ref_call *call, ref_field slot) {
    static const ref_interval listed[REF_X] = {[REF_SCALE] = {0.01, 1},
                                               [REF_OUT_SCALE] = {0.5, 1},
                                               [REF_MULTIPLIER] = {1 << 30, INT32_MAX},
                                               [REF_SHIFT] = {-31, 0},
                                               [REF_REAL] = {0, 1},
                                               [REF_MIN] = {-10, 0},
                                               [REF_MAX] = {0, 10}};
    if (ref_field_of(slot)->role != REF_ROLE_ZERO_POINT)
        return listed[slot].min < listed[slot].max ? listed[slot] : (ref_interval){NAN, NAN};
    return ref_zero_point_type(call, slot) == REF_I32 ? (ref_interval){0, 0}
                                                      : ref_limits_of(call, slot).values;
}

/* What is quantized covers the output's range, and a quarter more at each end. */
static ref_interval usual_inputs(const ref_call *call, size_t index) {
    if (!ref_is_elementwise(call->op))
        return (ref_interval){-1, 1};
    if (!ref_op_of(call->op)->quantizes)
        return ref_range_of(call->in);
    const ref_terms terms = ref_element_terms(call, index);
    const ref_interval out = ref_range_of(call->out);
    const double margin = (out.max - out.min) / 4;
    return (ref_interval){(out.min - margin - terms.zero_point) * terms.scale,
                          (out.max + margin - terms.zero_point) * terms.scale};
}

static void make_uniform(rng *random, ref_call *call) {
    if (call->op == REF_BLOCK_DEQUANTIZE) /* its codes are uniform already */
        return;
    call_remove(call, REF_NUDGED_MIN);
    for (ref_field slot = 0; slot <= REF_X; slot++) {
        for (size_t i = 0; i < call->slots[slot].count; i++) {
            const ref_interval from =
                slot == REF_X ? usual_inputs(call, i) : usual_values(call, slot);
            if (!isnan(from.min))
                ref_assign(call, slot, i, from.min + (from.max - from.min) * rng_unit(random));
        }
    }
}

/* An integer may be off by 1, unless it is a shift, and a float by its last bit. */
static bool is_close(ref_field slot, const ref_tensor *right, const ref_tensor *got, size_t i) {
    const double error = fabs(ref_get(right, i) - ref_get(got, i));
    if (ref_type_of(right->type)->is_integer)
        return error <= (slot == REF_SHIFT ? 0 : 1);
    if (slot != REF_Y)
        return error <= fabs(ref_get(right, i)) * 0x1p-23;
    return ref_load_bits(got->type, right->data, i) - ref_load_bits(got->type, got->data, i) + 1 <=
           2;
}

static bool notices(target *judged, const ref_call *call) {
    trial item = trial_run(judged, call_copy(call), NULL);
    bool noticed = item.outcome != OUTCOME_ANSWERED;
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        for (size_t i = 0; i < item.expected.slots[slot].count && !noticed; i++)
            noticed = !is_close(slot, &item.expected.slots[slot], &item.actual.slots[slot], i);
    trial_free(&item);
    return noticed;
}

int main(int argc, char **argv) {
    static target_list targets;
    message error = {"Usage: fuzz_uniform OP CASES SEED"};
    ref_op op = 0;
    if (argc != 4 || !op_from_name(argv[1], &op, &error) || !target_list_open(&targets, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    generator_options calls = {.within = library_support()};
    calls.within.ops = REF_BIT(op);
    calls.within.max_elements = 9000;
    rng random = {strtoull(argv[3], NULL, 10)};
    bool noticed = false;
    for (uint64_t left = strtoull(argv[2], NULL, 10); left > 0 && !noticed; left--) {
        ref_call call;
        if (!generate_any(&random, calls, &call, &error))
            return 2;
        make_uniform(&random, &call);
        for (size_t i = 0; i < targets.count && ref_accepts(&call); i++)
            noticed |= targets.entries[i].judged && notices(targets.entries[i].judged, &call);
        call_free(&call);
    }
    target_list_close(&targets);
    return noticed;
}
