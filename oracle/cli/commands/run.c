#include "case/fields.h"
#include "cli/cli.h"
#include "run/compare.h"
#include "run/dynamic.h"
#include "run/pieces.h"
#include "run/statistics.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    char *output, *compare, *save_params;
    int everywhere;
} flags;

typedef struct job {
    npy_reader x;
    ref_call asked;    /* as the user described it */
    ref_call call;     /* what runs on each piece: for dynamic_quantize, a quantize */
    ref_result chosen; /* by dynamic_quantize */
    target *runner;
    statistics seen;
    comparison compared;
    message error;
} job;

/* Static, so that a signal, or running out of memory, can remove its unfinished file. */
static npy_writer writer;

static void remove_unfinished(void) {
    if (writer.temporary)
        unlink(writer.temporary);
}

static void on_signal(int signal_number) {
    remove_unfinished();
    raise(signal_number);
}

static void remove_unfinished_at_any_end(void) {
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    atexit(remove_unfinished);
}

/* The types that were not given come from the files. As in the frameworks, data to be quantized is
 * made f32 if it is float64, or of a type that the dialect does not take. */
static bool infer_types(job *state, ref_op op, field_flags *fields) {
    const bool quantizes = op == REF_QUANTIZE || op == REF_DYNAMIC_QUANTIZE;
    if (!fields->has_in) {
        if (!npy_type(&state->x, &fields->in, &state->error))
            return message_fail(&state->error, "%s with --in", state->error.text);
        if (quantizes &&
            (fields->in == REF_F64 || !ref_has_types(op, fields->dialect, fields->in, REF_U8)))
            fields->in = REF_F32;
        fields->has_in = true;
    }
    if (!fields->has_out && flags.compare) {
        if (!npy_type(&state->compared.theirs, &fields->out, &state->error))
            return message_fail(&state->error, "%s with --out", state->error.text);
        fields->has_out = ref_has_types(op, fields->dialect, fields->in, fields->out);
    }
    *fields = cli_default_types(fields, op);
    return true;
}

static bool describe(job *state, ref_op op, field_flags fields) {
    return infer_types(state, op, &fields) &&
           cli_fields_to_shaped_call(&fields, op, state->x.rank, state->x.shape, &state->asked,
                                     &state->error) &&
           (!flags.compare || comparison_fits(&state->compared, &state->asked, &state->error));
}

static bool choose_params(job *state) {
    if (state->asked.op != REF_DYNAMIC_QUANTIZE) {
        state->call = state->asked;
        state->asked.params = NULL;
        return true;
    }
    if (!dynamic_choose(&state->asked, &state->x, &state->chosen, &state->error))
        return false;
    state->call = dynamic_as_quantize(&state->asked, &state->chosen);
    return true;
}

static bool run_piece(job *state, const ref_call *piece) {
    const size_t count = ref_element_count(piece);
    message *error = &state->error;
    ref_result result = result_allocate(piece);
    bool going = npy_read(&state->x, piece->in, piece->x, count, error);
    if (going && target_run(state->runner, piece, NULL, &result, error) != OUTCOME_ANSWERED)
        going = message_fail(error, "%s gave no result: %s", state->runner->name, error->text);
    if (going && piece->op != REF_DEQUANTIZE)
        statistics_add(&state->seen, piece, result.y);
    going =
        going && (!flags.output || npy_write(&writer, result.y, count, error)) &&
        (!flags.compare || comparison_add(&state->compared, &state->call, piece, result.y, error));
    result_free(&result);
    return going;
}

static bool run_pieces(job *state) {
    void *x = allocate(ref_bytes(state->call.in, PIECE_ELEMENTS), 1);
    bool going = true;
    while (going && state->x.position < state->x.count) {
        ref_call piece = piece_at(&state->call, state->x.position, PIECE_ELEMENTS);
        piece.x = x;
        going = run_piece(state, &piece);
    }
    free(x);
    if (going && state->compared.excused > 0 && !state->compared.judged_any)
        return message_fail(&state->error,
                            "nothing was compared: every element is outside the domain of %s; "
                            "add --everywhere",
                            ref_dialect_name(state->call.dialect));
    return going;
}

static bool save_params(job *state) {
    const param_fields fields = result_fields(&state->asked);
    const size_t count = state->chosen.param_count;
    void *values = allocate(count, sizeof(double));
    bool going = true;
    for (size_t f = 0; going && f < fields.count; f++) {
        const param_field *field = &fields.items[f];
        for (size_t i = 0; i < count; i++)
            ref_store(field->type, values, i, field_get(field, &state->chosen.params[i]));
        char *path = NULL;
        going = asprintf(&path, "%s.%s.npy", flags.save_params, field->name) > 0 &&
                npy_save(path, field->type, state->asked.layout != REF_PER_TENSOR, &count, values,
                         &state->error);
        free(path);
    }
    free(values);
    return going;
}

static bool work(job *state, const invocation *given, ref_op op) {
    message *error = &state->error;
    if (!npy_open(&state->x, given->arguments[1], error) ||
        (flags.compare && !npy_open(&state->compared.theirs, flags.compare, error)) ||
        !describe(state, op, given->fields))
        return false;
    state->runner = cli_open_target(given, error);
    if (!state->runner || (flags.output && !npy_create(&writer, flags.output, state->asked.out,
                                                       state->x.rank, state->x.shape, error)))
        return false;
    return choose_params(state) && run_pieces(state) &&
           (!flags.save_params || save_params(state)) &&
           (!flags.output || npy_commit(&writer, error));
}

static void print_chosen(const job *state) {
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
    if (count > shown && !flags.save_params)
        printf("--save-params or --json gives those of all %zu channels\n", count);
    for (size_t f = 0; flags.save_params && f < fields.count; f++)
        printf("wrote %s.%s.npy\n", flags.save_params, fields.items[f].name);
}

static void print_text(const job *state) {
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
    if (flags.compare)
        printf("%s: %zu of %zu differ\n", flags.compare, state->compared.differing, count);
    if (state->compared.excused > 0)
        printf("%zu more differ outside the dialect's domain; --everywhere counts them\n",
               state->compared.excused);
    if (flags.output)
        printf("wrote %s\n", flags.output);
}

static void put_count(json_t *object, const char *key, size_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void print_json(const job *state) {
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
    if (flags.compare) {
        put_count(summary, "differing", state->compared.differing);
        put_count(summary, "outside_domain", state->compared.excused);
    }
    if (state->compared.differing > 0)
        put_count(summary, "first_differing", state->compared.first);
    json_write_line(stdout, summary);
}

static int report(const job *state, const invocation *given) {
    const npy_reader *x = &state->x;
    const bool is_float64 = x->dtype.kind == 'f' && x->dtype.size == 8;
    const bool could_be_f64 = ref_has_types(state->asked.op, state->call.dialect, REF_F64, REF_U8);
    if (x->rounded > 0 || (is_float64 && !given->fields.has_in))
        fprintf(given->json ? stderr : stdout, "%s: %srounded to %s, which changed %zu value%s%s\n",
                x->name, is_float64 ? "float64 was " : "", ref_type_of(state->call.in)->name,
                x->rounded, x->rounded == 1 ? "" : "s",
                is_float64 && could_be_f64 ? "; --in f64 keeps them" : "");
    if (given->json)
        print_json(state);
    else
        print_text(state);
    return state->compared.differing > 0 ? EXIT_MISMATCH : EXIT_AGREE;
}

static int run(const invocation *given) {
    job state = {
        .compared = {.everywhere = flags.everywhere, .out = given->json ? stderr : stdout}};
    ref_op op = REF_QUANTIZE;
    if (!cli_op_with_dialect(given, &op, &state.error))
        return cli_fail("%s", state.error.text);
    if (!op_gives_tensor(op))
        return cli_fail("op: %s gives no tensor; use exactq eval", ref_op_name(op));
    if (!flags.output && !flags.compare)
        return cli_fail("give -o Y.npy, --compare THEIRS.npy, or both");
    if (flags.save_params && op != REF_DYNAMIC_QUANTIZE)
        return cli_fail("--save-params: only dynamic_quantize chooses parameters");

    remove_unfinished_at_any_end();
    const int status =
        work(&state, given, op) ? report(&state, given) : cli_fail("%s", state.error.text);
    npy_discard(&writer);
    npy_close(&state.x);
    npy_close(&state.compared.theirs);
    if (state.runner)
        target_close(state.runner);
    call_free(&state.asked);
    call_free(&state.call);
    result_free(&state.chosen);
    return status;
}

static const struct poptOption options[] = {
    {"output", 'o', POPT_ARG_STRING, &flags.output, 0, "write the result here", "Y.npy"},
    {"compare", 0, POPT_ARG_STRING, &flags.compare, 0,
     "compare someone's output with the result, and explain the first mismatches", "THEIRS.npy"},
    {"everywhere", 0, POPT_ARG_NONE, &flags.everywhere, 0,
     "also count mismatches where the dialect's upstream promises nothing", NULL},
    {"save-params", 0, POPT_ARG_STRING, &flags.save_params, 0,
     "write what dynamic_quantize chose to PREFIX.scale.npy and so on", "PREFIX"},
    POPT_TABLEEND};

const command run_command = {
    .name = "run",
    .summary = "Apply an op to a NumPy tensor file",
    .arguments = "OP X.npy -o Y.npy --dialect D",
    .details =
        "OP is quantize, dequantize, rescale, requantize or dynamic_quantize. The input's type\n"
        "comes from its file, but float64 is rounded to f32 unless --in f64 is given.",
    .example = "exactq run quantize x.npy -o y.npy --dialect onnx --out i8 --scale 0.05\n"
               "exactq run quantize x.npy --compare theirs.npy --dialect tflite --axis 0 "
               "--scale scales.npy",
    .min_arguments = 2,
    .max_arguments = 2,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};
