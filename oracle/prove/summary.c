#include "prove/summary.h"

#include "case/fields.h"
#include "case/json.h"
#include "case/names.h"

#include <inttypes.h>
#include <math.h>

enum { PRINTED_RANGES = 12 };

totals add_up(const scan *plan, const set_result *results) {
    totals sum = {0};
    for (size_t i = 0; i < plan->set_count; i++) {
        sum.judged += results[i].judged.inputs;
        sum.differing += results[i].judged.differing;
        sum.outside += results[i].outside;
        sum.outside_differing += results[i].outside_differing;
        sum.skipped_sets += results[i].ending == OUTCOME_SKIPPED;
    }
    return sum;
}

json_t *key_to_json(ref_type type, uint32_t key) {
    return value_to_json(type, key_value(type, key));
}

static json_t *ranges_to_json(ref_type in, const tally *judged) {
    json_t *list = json_array();
    for (size_t i = 0; i < judged->listed; i++) {
        const key_range keys = judged->ranges[i];
        json_t *range =
            json_pack("{so so sI}", "first", key_to_json(in, keys.first), "last",
                      key_to_json(in, keys.last), "count", (json_int_t)range_size(keys));
        if (!ref_type_of(in)->is_integer) /* only the bits tell NaNs apart */
            json_object_set_new(range, "bits",
                                json_pack("[II]", (json_int_t)key_bits(in, keys.first),
                                          (json_int_t)key_bits(in, keys.last)));
        json_array_append_new(list, range);
    }
    return list;
}

/* A line for a file of parameter sets. */
static json_t *parameters_to_json(const ref_call *call) {
    uint64_t x = 0;
    test_case item = {.call = *call};
    item.call.x = &x;
    json_t *object = case_to_json(&item);
    json_object_del(object, "shape");
    json_object_del(object, "x");
    return object;
}

static json_t *counts_to_json(totals sum) {
    const uint64_t inputs = sum.judged + sum.outside;
    return json_pack("{sI sI sI sI}", "inputs", (json_int_t)inputs, "differing",
                     (json_int_t)sum.differing, "outside_domain", (json_int_t)sum.outside,
                     "outside_domain_differing", (json_int_t)sum.outside_differing);
}

static json_t *set_to_json(const ref_call *call, const set_result *found) {
    json_t *object = counts_to_json(add_up(&(scan){.set_count = 1}, found));
    json_object_update_new(object, json_pack("{so sI so}", "parameters", parameters_to_json(call),
                                             "range_count", (json_int_t)found->judged.range_count,
                                             "ranges", ranges_to_json(call->in, &found->judged)));
    if (found->ending != OUTCOME_ANSWERED)
        json_object_set_new(object, found->ending == OUTCOME_SKIPPED ? "skipped" : "failure",
                            json_string(found->why.text));
    if (found->outside_failure.text[0])
        json_object_set_new(object, "outside_domain_failure",
                            json_string(found->outside_failure.text));
    if (found->by_position)
        json_object_set_new(object, "by_position", json_true());
    return object;
}

json_t *scan_to_json(const scan *plan, const set_result *results, scan_end end) {
    const totals sum = add_up(plan, results);
    json_t *sets = json_array();
    for (size_t i = 0; i < plan->set_count; i++)
        json_array_append_new(sets, set_to_json(&plan->sets[i].call, &results[i]));
    json_t *object = counts_to_json(sum);
    json_object_update_new(object, json_pack("{sb sI sI sI so}", "complete", end == SCAN_COMPLETE,
                                             "shard", (json_int_t)plan->shard, "shards",
                                             (json_int_t)plan->shard_count, "skipped_sets",
                                             (json_int_t)sum.skipped_sets, "sets", sets));
    if (plan->model_inputs > 0)
        json_object_set_new(object, "model_held_to_mpfr_on",
                            json_integer((json_int_t)plan->model_inputs));
    return object;
}

value_text describe_bits(ref_type type, uint32_t bits) {
    value_text out;
    const double value = bits_value(type, bits);
    if (ref_type_of(type)->is_integer)
        snprintf(out.text, sizeof out.text, "%.0f", value);
    else
        snprintf(out.text, sizeof out.text, "%.9g (0x%0*" PRIx32 ")", isnan(value) ? NAN : value,
                 ref_type_of(type)->bits / 4, bits);
    return out;
}

value_text describe_key(ref_type type, uint32_t key) {
    return describe_bits(type, key_bits(type, key));
}

value_text describe_count(uint64_t count) {
    char digits[24];
    value_text out = {{0}};
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *at = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

void print_set(FILE *out, const ref_call *call) {
    fprintf(out, "%s %s, %s to %s", ref_op_name(call->op), ref_dialect_name(call->dialect),
            ref_type_of(call->in)->name, ref_type_of(call->out)->name);
    const param_fields fields = call_fields(call);
    for (size_t i = 0; i < fields.count; i++)
        fprintf(out, ", %s %.*g", fields.items[i].name, fields.items[i].type == REF_I32 ? 10 : 9,
                field_get(&fields.items[i], call->params));
    if (call->op == REF_REQUANTIZE)
        fprintf(out, ", out_scale %.9g", call->out_scale);
    if (call->op == REF_REQUANTIZE || call->op == REF_RESCALE)
        fprintf(out, ", out_zero_point %" PRId32, call->out_zero_point);
    if (call->layout == REF_PER_AXIS)
        fprintf(out, ", axis %d", call->axis);
    else if (call->layout != REF_PER_TENSOR)
        fprintf(out, ", layout %s", layout_name(call->layout));
    if (call->block)
        fprintf(out, ", block %zu", call->block);
    if (call->has_clamp)
        fprintf(out, ", clamp %" PRId32 "..%" PRId32, call->out_min, call->out_max);
    if (call->no_saturate)
        fputs(", not saturating", out);
}

void print_ranges(FILE *out, ref_type in, const tally *judged) {
    const size_t printed = judged->listed < PRINTED_RANGES ? judged->listed : PRINTED_RANGES;
    for (size_t i = 0; i < printed; i++) {
        const key_range keys = judged->ranges[i];
        fprintf(out, "    %s", describe_key(in, keys.first).text);
        if (keys.last != keys.first)
            fprintf(out, " to %s: %s inputs", describe_key(in, keys.last).text,
                    describe_count(range_size(keys)).text);
        fputc('\n', out);
    }
    if (judged->range_count > printed)
        fprintf(out, "    and %s more ranges; --json lists %s\n",
                describe_count(judged->range_count - printed).text,
                judged->listed == judged->range_count ? "them all" : "more of them");
}

void print_model_note(FILE *out, const scan *plan) {
    if (plan->model_inputs > 0)
        fprintf(out,
                "From 32 bits to 32, the expected bits come from an integer model. With these "
                "parameters it matched MPFR on all %s inputs that were compared.\n",
                describe_count(plan->model_inputs).text);
}
