#include "run/summary.h"

#include "case/fields.h"

void print_conversions(FILE *out, const tensor_run *state, bool type_was_given) {
    const npy_reader *x = &state->x;
    const bool is_float64 = x->dtype.kind == 'f' && x->dtype.size == 8;
    const bool could_be_f64 = ref_has_types(state->asked.op, state->call.dialect, REF_F64, REF_U8);
    npy_print_bits_note(out, x, state->call.in);
    if (state->flags->compare)
        npy_print_bits_note(out, &state->compared.theirs, state->call.out);
    if (x->rounded > 0 || (is_float64 && !type_was_given))
        fprintf(out, "%s: %srounded to %s, which changed %zu value%s%s\n", x->name,
                is_float64 ? "float64 was " : "", ref_type_of(state->call.in)->name, x->rounded,
                x->rounded == 1 ? "" : "s",
                is_float64 && could_be_f64 && x->rounded > 0 ? "; --in f64 keeps them" : "");
}

static void print_chosen(const tensor_run *state) {
    const param_fields fields = result_fields(&state->asked);
    const size_t count = state->chosen.param_count;
    const size_t shown = count < 4 ? count : 4;
    for (size_t f = 0; f < fields.count; f++) {
        const param_field *field = &fields.items[f];
        printf("%s:", field->name);
        for (size_t i = 0; i < shown; i++)
            printf("%s %.*g", i > 0 ? "," : "", field->type == REF_F64 ? 17 : 9,
                   field_get(field, &state->chosen.params[i]));
        puts(count > shown ? ", ..." : "");
    }
    if (count > shown && !state->flags->save_params)
        printf("--save-params or --json gives those of all %zu channels\n", count);
    for (size_t f = 0; state->flags->save_params && f < fields.count; f++)
        printf("wrote %s\n", state->saved_param_paths[f]);
}

void print_run_summary(const tensor_run *state) {
    const ref_call *call = &state->call;
    const size_t count = state->x.count;
    printf("%s %s, %s to %s, on %s: %zu element%s\n", ref_op_name(state->asked.op),
           ref_dialect_name(call->dialect), ref_type_of(call->in)->name,
           ref_type_of(call->out)->name, state->runner->name, count, count == 1 ? "" : "s");
    print_chosen(state);
    if (call->op != REF_DEQUANTIZE)
        printf("saturated: %zu\n", state->seen.saturated);
    if (state->seen.nans > 0)
        printf("NaN inputs: %zu\n", state->seen.nans);
    if (state->seen.measured > 0)
        printf("error: max %.6g, rms %.6g\n", state->seen.max_error,
               statistics_rms_error(&state->seen));
    if (state->flags->compare)
        printf("%s: %zu of %zu differ%s\n", state->flags->compare, state->compared.differing, count,
               state->runner->third_party ? " from that kernel's result, not the reference's" : "");
    if (state->compared.excused > 0)
        printf("%zu more differ outside the dialect's domain; --everywhere counts them\n",
               state->compared.excused);
    if (state->flags->output)
        printf("wrote %s\n", state->flags->output);
}

static void put_count(json_t *object, const char *key, size_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

json_t *run_summary_to_json(const tensor_run *state) {
    json_t *summary = json_pack("{s:s, s:s}", "in", ref_type_of(state->call.in)->name, "out",
                                ref_type_of(state->call.out)->name);
    put_count(summary, "elements", state->x.count);
    put_count(summary, "rounded_inputs", state->x.rounded);
    if (state->call.op != REF_DEQUANTIZE)
        put_count(summary, "saturated", state->seen.saturated);
    if (state->call.op == REF_QUANTIZE) {
        put_count(summary, "nans", state->seen.nans);
        json_object_set_new(summary, "max_error", value_to_json(REF_F64, state->seen.max_error));
        json_object_set_new(summary, "rms_error",
                            value_to_json(REF_F64, statistics_rms_error(&state->seen)));
    }
    json_object_update_new(summary, result_params_to_json(&state->asked, &state->chosen));
    if (state->flags->compare) {
        put_count(summary, "differing", state->compared.differing);
        put_count(summary, "outside_domain", state->compared.excused);
    }
    if (state->compared.differing > 0)
        put_count(summary, "first_differing", state->compared.first);
    return summary;
}
