#include "case/json.h"
#include "case/names.h"
#include "prove/scan.h"

#include <inttypes.h>
#include <math.h>

enum { PRINTED_RANGES = 12 };

totals add_up(const scan *plan) {
    const set_result *results = plan->results;
    totals sum = {0};
    for (size_t i = 0; i < plan->sets.count; i++) {
        sum.judged += results[i].judged.inputs;
        sum.differing += results[i].judged.differing;
        sum.outside += results[i].outside;
        sum.outside_differing += results[i].outside_differing;
        sum.skipped_sets += results[i].ending == OUTCOME_SKIPPED;
    }
    return sum;
}

const char *form_name(broadcast form) {
    static const char *const names[BROADCAST_OTHER] = {"same shape", "one value", "one row"};
    return names[form];
}

static json_t *forms_to_json(ref_set forms) {
    json_t *list = json_array();
    for (broadcast form = 0; form < BROADCAST_OTHER; form++)
        if (ref_set_has(forms, form))
            json_array_append_new(list, json_string(form_name(form)));
    return list;
}

static json_t *input_to_json(const parameter_set *set, uint32_t key) {
    const ref_terms terms = key_terms(set, key);
    json_t *x = value_to_json(set->call.in, terms.x);
    return takes_pairs(set->call.op) ? json_pack("[oo]", x, value_to_json(set->call.in, terms.w))
                                     : x;
}

static json_t *ranges_to_json(const parameter_set *set, const tally *judged) {
    const ref_type in = set->call.in;
    json_t *list = json_array();
    for (size_t i = 0; i < judged->listed; i++) {
        const key_range keys = judged->ranges[i];
        json_t *range =
            json_pack("{so so sI}", "first", input_to_json(set, keys.first), "last",
                      input_to_json(set, keys.last), "count", (json_int_t)range_size(keys));
        if (!ref_type_of(in)->is_integer) /* only the bits tell NaNs apart */
            json_object_set_new(range, "bits",
                                json_pack("[II]", (json_int_t)key_bits(in, keys.first),
                                          (json_int_t)key_bits(in, keys.last)));
        json_array_append_new(list, range);
    }
    return list;
}

/* A line for a file of parameter sets. */
static json_t *parameters_to_json(const parameter_set *set) {
    ref_call call = set->call;
    call.shape = unit_shape(call.shape.rank);
    call.w_shape = unit_shape(call.w_shape.rank);
    call = call_of_sets(call, set, 1);
    json_t *object = call_to_json(&call);
    call_free(&call);
    json_object_del(object, "shape");
    json_object_del(object, "x");
    json_object_del(object, "w_shape");
    json_object_del(object, "w");
    return object;
}

static json_t *counts_to_json(totals sum) {
    const uint64_t inputs = sum.judged + sum.outside;
    return json_pack("{sI sI sI sI}", "inputs", (json_int_t)inputs, "differing",
                     (json_int_t)sum.differing, "outside_domain", (json_int_t)sum.outside,
                     "outside_domain_differing", (json_int_t)sum.outside_differing);
}

static json_t *set_to_json(const parameter_set *set, set_result *found) {
    json_t *object = counts_to_json(add_up(&(scan){.sets.count = 1, .results = found}));
    json_object_update_new(object, json_pack("{so sI so}", "parameters", parameters_to_json(set),
                                             "range_count", (json_int_t)found->judged.range_count,
                                             "ranges", ranges_to_json(set, &found->judged)));
    if (found->ending != OUTCOME_ANSWERED)
        json_object_set_new(object, found->ending == OUTCOME_SKIPPED ? "skipped" : "failure",
                            json_string(found->why.text));
    if (found->outside_failure.text[0])
        json_object_set_new(object, "outside_domain_failure",
                            json_string(found->outside_failure.text));
    if (found->by_position)
        json_object_set_new(object, "by_position", json_true());
    if (found->forms)
        json_object_set_new(object, "w_forms", forms_to_json(found->forms));
    return object;
}

json_t *scan_to_json(const scan *plan) {
    const totals sum = add_up(plan);
    json_t *sets = json_array();
    for (size_t i = 0; i < plan->sets.count; i++)
        json_array_append_new(sets, set_to_json(&plan->sets.items[i], &plan->results[i]));
    json_t *object = counts_to_json(sum);
    json_object_update_new(
        object, json_pack("{sb sI sI sI so}", "complete", plan->end == SCAN_COMPLETE, "shard",
                          (json_int_t)plan->shard, "shards", (json_int_t)plan->shard_count,
                          "skipped_sets", (json_int_t)sum.skipped_sets, "sets", sets));
    if (plan->model_inputs > 0)
        json_object_set_new(object, "model_held_to_mpfr_on",
                            json_integer((json_int_t)plan->model_inputs));
    return object;
}

message describe_bits(ref_type type, uint32_t bits) {
    message out;
    const double value = bits_value(type, bits);
    if (ref_type_of(type)->is_integer)
        message_set(&out, "%.0f", value);
    else
        message_set(&out, "%.9g (0x%0*" PRIx32 ")", isnan(value) ? NAN : value,
                    ref_type_of(type)->bits / 4, bits);
    return out;
}

message describe_input(const parameter_set *set, uint32_t key) {
    if (!takes_pairs(set->call.op))
        return describe_bits(set->call.in, key_bits(set->call.in, key));
    const ref_terms terms = key_terms(set, key);
    message out;
    message_set(&out, "(%.0f, %.0f)", terms.x, terms.w);
    return out;
}

message describe_count(uint64_t count) {
    message out = {""};
    for (; count >= 1000; count /= 1000)
        message_set(&out, ",%03" PRIu64 "%s", count % 1000, out.text);
    message_set(&out, "%" PRIu64 "%s", count, out.text);
    return out;
}

message describe_duration(double seconds) {
    message out;
    message_set(&out, "%.1f h", seconds / 3600);
    if (seconds < 6000)
        message_set(&out, "%.0f %s", seconds / (seconds < 100 ? 1 : 60),
                    seconds < 100 ? "s" : "min");
    return out;
}

void print_set(const parameter_set *set) {
    const ref_call *call = &set->call;
    printf("%s %s, %s to %s", ref_op_name(call->op), dialect_name(call->variant),
           ref_type_of(call->in)->name, ref_type_of(call->out)->name);
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        const ref_field_info *info = ref_field_of(field);
        if (!ref_is_given(call, field) || field == REF_IN || field == REF_OUT ||
            field == REF_W_TYPE || info->role == REF_ROLE_SHAPE)
            continue;
        const bool is_float =
            ref_is_slot(field) && !ref_type_of(call->slots[field].type)->is_integer;
        if (info->role == REF_ROLE_TYPE)
            printf(", %s %s", info->name, ref_type_of((ref_type)ref_value(call, field, 0))->name);
        else if (info->role == REF_ROLE_LAYOUT || info->role == REF_ROLE_NEGATED_FLAG)
            printf(", %s %s", info->name,
                   field == REF_LAYOUT ? layout_name(call->layout) : "false");
        else
            printf(", %s %.*g", info->name, is_float ? 9 : 17,
                   ref_value(call, field, set->channel));
    }
}

void print_ranges(const parameter_set *set, const tally *judged) {
    const size_t printed = judged->listed < PRINTED_RANGES ? judged->listed : PRINTED_RANGES;
    for (size_t i = 0; i < printed; i++) {
        const key_range keys = judged->ranges[i];
        printf("    %s", describe_input(set, keys.first).text);
        if (keys.last != keys.first)
            printf(" to %s: %s inputs", describe_input(set, keys.last).text,
                   describe_count(range_size(keys)).text);
        putchar('\n');
    }
    if (judged->range_count > printed)
        printf("    and %s more ranges; --json lists %s\n",
               describe_count(judged->range_count - printed).text,
               judged->listed == judged->range_count ? "them all" : "more of them");
}

void print_model_note(const scan *plan) {
    if (plan->model_inputs > 0)
        printf("From 32 bits to 32, the expected bits come from an integer model. With these "
               "parameters it matched MPFR on all %s inputs that were compared.\n",
               describe_count(plan->model_inputs).text);
}
