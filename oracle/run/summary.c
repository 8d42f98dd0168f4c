/* What `exactq run` says when it is done. */
#include "run/run.h"

#include <math.h>

void print_run_conversions(const tensor_run *run, bool type_was_given) {
    const npy_reader *x = &run->x;
    const bool is_float64 = x->dtype.kind == 'f' && x->dtype.size == 8;
    const bool could_be_f64 = ref_takes_types(
        &(ref_call){run->asked.op, run->asked.variant, .in = REF_F64, .out = REF_U8});
    npy_print_bits_note(run->notes, x, run->call.in);
    if (run->compare)
        npy_print_bits_note(run->notes, &run->theirs, run->call.out);
    if (x->rounded > 0 || (is_float64 && !type_was_given))
        fprintf(run->notes, "%s: %srounded to %s, which changed %zu value%s%s\n", x->name,
                is_float64 ? "float64 was " : "", ref_type_of(run->call.in)->name, x->rounded,
                x->rounded == 1 ? "" : "s",
                is_float64 && could_be_f64 && x->rounded > 0 ? "; --in f64 keeps them" : "");
    ref_call narrow = run->asked;
    narrow.in = npy_type_for(x->dtype);
    if (!type_was_given && narrow.in == REF_F16 && run->asked.in == REF_F32 &&
        ref_takes_types(&narrow))
        fprintf(
            run->notes,
            "%s: float16 was widened to f32; --in f16 gives this dialect's arithmetic for f16\n",
            x->name);
}

/* Says which types the arithmetic is done in, where one of them is narrower than f32 or named. */
static void print_scale_type(const ref_call *call) {
    if (!ref_takes(call, REF_SCALE_TYPE))
        return;
    const ref_type type = call->scale_type ? call->scale_type : ref_slot_type(call, REF_SCALE);
    if (!call->scale_type && !call->precision && ref_type_of(type)->bits >= 32)
        return;
    printf("the scale is taken as %s", ref_type_of(type)->name);
    if (ref_takes(call, REF_PRECISION))
        printf(" and the division is done in %s; --scale-type and --precision set these\n",
               ref_type_of(ref_division_type(call))->name);
    else
        puts("; --scale-type sets this");
}

static double rms_error(const tensor_run *run) {
    return run->measured > 0 ? sqrt(run->squared_error / (double)run->measured) : 0;
}

void print_saved_params(const tensor_run *run) {
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (run->saved_param_paths[slot])
            printf("wrote %s\n", run->saved_param_paths[slot]);
}

void print_comparison_and_output(const tensor_run *run, size_t count, const char *unit) {
    if (run->compare)
        printf("%s: %zu of %zu%s differ%s\n", run->compare, run->differing, count, unit,
               run->runner->third_party ? " from that kernel's result, not the reference's" : "");
    if (run->excused > 0)
        printf("%zu more differ outside the dialect's domain; --everywhere counts them\n",
               run->excused);
    if (run->output)
        printf("wrote %s\n", run->output);
}

static void print_chosen(const tensor_run *run) {
    const size_t count = run->chosen.scale.count, shown = count < 4 ? count : 4;
    if (run->reference_chose)
        printf("the parameters came from the reference: %s skips this %s, so it only quantized\n",
               run->runner->name, ref_op_name(run->asked.op));
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *values = &run->chosen.slots[slot];
        if (!values->data)
            continue;
        printf("%s:", ref_field_of(slot)->name);
        for (size_t i = 0; i < shown; i++)
            printf("%s %.*g", i > 0 ? "," : "", values->type == REF_F64 ? 17 : 9,
                   ref_get(values, i));
        puts(count > shown ? ", ..." : "");
    }
    if (count > shown && !run->save_params)
        printf("--save-params or --json gives those of all %zu channels\n", count);
    print_saved_params(run);
}

void print_run_summary(const tensor_run *run) {
    const ref_call *call = &run->call;
    const size_t count = run->x.count;
    printf("%s %s, %s to %s, on %s: %zu element%s\n", ref_op_name(run->asked.op),
           dialect_name(run->asked.variant), ref_type_of(call->in)->name,
           ref_type_of(call->out)->name, run->runner->name, count, count == 1 ? "" : "s");
    print_scale_type(&run->asked);
    print_chosen(run);
    if (call->op != REF_DEQUANTIZE)
        printf("saturated: %zu\n", run->saturated);
    if (run->nans > 0)
        printf("NaN inputs: %zu\n", run->nans);
    if (run->measured > 0)
        printf("error: max %.6g, rms %.6g\n", run->max_error, rms_error(run));
    if (run->differing > 0 && !run->runner->third_party)
        puts("If their file follows another dialect, exactq identify can name it.");
    print_comparison_and_output(run, count, "");
}

static void put_count(json_t *object, const char *key, size_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

void put_comparison(json_t *summary, const tensor_run *run) {
    if (run->compare) {
        put_count(summary, "differing", run->differing);
        put_count(summary, "outside_domain", run->excused);
    }
    if (run->differing > 0)
        put_count(summary, "first_differing", run->first_differing);
}

static void put_type(json_t *object, const char *key, ref_type type) {
    json_object_set_new(object, key, json_string(ref_type_of(type)->name));
}

json_t *run_summary_to_json(const tensor_run *run) {
    json_t *summary = json_pack("{s:s, s:s}", "in", ref_type_of(run->call.in)->name, "out",
                                ref_type_of(run->call.out)->name);
    const ref_call *asked = &run->asked;
    if (ref_takes(asked, REF_SCALE_TYPE))
        put_type(summary, "scale_type",
                 asked->scale_type ? asked->scale_type : ref_slot_type(asked, REF_SCALE));
    if (ref_takes(asked, REF_PRECISION))
        put_type(summary, "precision", ref_division_type(asked));
    put_count(summary, "elements", run->x.count);
    put_count(summary, "rounded_inputs", run->x.rounded);
    if (run->call.op != REF_DEQUANTIZE)
        put_count(summary, "saturated", run->saturated);
    if (run->call.op == REF_QUANTIZE) {
        put_count(summary, "nans", run->nans);
        json_object_set_new(summary, "max_error", value_to_json(REF_F64, run->max_error));
        json_object_set_new(summary, "rms_error", value_to_json(REF_F64, rms_error(run)));
    }
    ref_result parameters = run->chosen;
    parameters.y.data = NULL;
    json_object_update_new(summary, result_to_json(&run->asked, &parameters));
    if (run->asked.op != run->call.op)
        json_object_set_new(summary, "parameters_from",
                            json_string(run->reference_chose ? "reference" : "target"));
    put_comparison(summary, run);
    return summary;
}
