#include "case/fields.h"
#include "cli/cli.h"
#include "run/dynamic.h"
#include "run/pieces.h"
#include "run/summary.h"

#include <stdlib.h>
#include <string.h>

static run_flags flags;

/* The types that were not given come from the files. As in the frameworks, data to be quantized is
 * made f32 if it is float64, or of a type that the dialect does not take. */
static bool infer_types(tensor_run *state, ref_op op, field_flags *fields) {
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

static bool read_asked(tensor_run *state, ref_op op, const field_flags *fields) {
    const npy_reader *x = &state->x;
    /* An empty tensor has no piece with which its parameters would be checked. */
    if (x->count == 0)
        return cli_fields_to_shaped_call(fields, op, x->rank, x->shape, &state->asked,
                                         &state->error);
    return cli_fields_to_outline(fields, op, x->rank, x->shape, &state->asked, &state->error);
}

static bool describe(tensor_run *state, ref_op op, field_flags fields) {
    return infer_types(state, op, &fields) && read_asked(state, op, &fields) &&
           (!flags.compare || comparison_fits(&state->compared, &state->asked, &state->error));
}

static bool choose_params(tensor_run *state) {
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

static bool run_piece(tensor_run *state, const ref_call *piece) {
    const size_t count = ref_element_count(piece);
    message *error = &state->error;
    ref_result result = result_allocate(piece);
    bool going = npy_read(&state->x, piece->in, piece->x, count, error);
    if (going && target_run(state->runner, piece, NULL, &result, error) != OUTCOME_ANSWERED)
        going = message_fail(error, "%s gave no result: %s", state->runner->name, error->text);
    if (going && piece->op != REF_DEQUANTIZE)
        statistics_add(&state->seen, piece, result.y);
    going =
        going && (!flags.output || npy_write(&state->y, result.y, count, error)) &&
        (!flags.compare || comparison_add(&state->compared, &state->call, piece, result.y, error));
    result_free(&result);
    return going;
}

/* The parameters last read. Pieces that span the whole axis all have the same. */
typedef struct param_window {
    size_t first, count;
    ref_params *params;
} param_window;

static bool give_params(tensor_run *state, const field_flags *fields, param_window *window,
                        ref_call *piece) {
    const size_t first = ref_channel_of(&state->call, state->x.position);
    if (state->asked.op == REF_DYNAMIC_QUANTIZE) {
        piece->params = state->call.params + first;
        return true;
    }
    piece->params = window->params;
    if (first == window->first && piece->param_count <= window->count)
        return true;
    window->first = first;
    window->count = piece->param_count;
    return cli_read_params(fields, &state->call, first, piece, &state->error);
}

static bool run_pieces(tensor_run *state, const field_flags *fields) {
    void *x = allocate(ref_bytes(state->call.in, PIECE_ELEMENTS), 1);
    param_window window = {.params = allocate(PIECE_ELEMENTS, sizeof(ref_params))};
    bool going = true;
    while (going && state->x.position < state->x.count) {
        ref_call piece = piece_at(&state->call, state->x.position, PIECE_ELEMENTS);
        piece.x = x;
        going = give_params(state, fields, &window, &piece) && run_piece(state, &piece);
    }
    free(x);
    free(window.params);
    if (going && state->compared.excused > 0 && !state->compared.judged_any)
        return message_fail(&state->error,
                            "nothing was compared: every element is outside the domain of %s; "
                            "add --everywhere",
                            ref_dialect_name(state->call.dialect));
    return going;
}

static bool save_params(tensor_run *state) {
    const param_fields fields = result_fields(&state->asked);
    const size_t count = state->chosen.param_count;
    void *values = allocate(count, sizeof(double));
    bool going = true;
    for (size_t f = 0; going && f < fields.count; f++) {
        const param_field *field = &fields.items[f];
        for (size_t i = 0; i < count; i++)
            ref_store(field->type, values, i, field_get(field, &state->chosen.params[i]));
        char *path = NULL;
        npy_writer writer;
        going = asprintf(&path, "%s.%s.npy", flags.save_params, field->name) > 0 &&
                output_declare("--save-params", path, &state->error) &&
                npy_create(&writer, path, field->type, state->asked.layout != REF_PER_TENSOR,
                           &count, &state->error) &&
                npy_write(&writer, values, count, &state->error);
        free(path);
    }
    free(values);
    return going;
}

static bool work(tensor_run *state, const invocation *given, ref_op op) {
    message *error = &state->error;
    if (!npy_open(&state->x, given->arguments[1], error) ||
        (flags.compare && !npy_open(&state->compared.theirs, flags.compare, error)) ||
        !output_declare("-o", flags.output, error) || !describe(state, op, given->fields))
        return false;
    state->runner = cli_open_target(given, error);
    if (!state->runner || (flags.output && !npy_create(&state->y, flags.output, state->asked.out,
                                                       state->x.rank, state->x.shape, error)))
        return false;
    return choose_params(state) && run_pieces(state, &given->fields) &&
           (!flags.save_params || save_params(state)) && outputs_commit(error);
}

static int report(const tensor_run *state, const invocation *given) {
    print_rounding(given->json ? stderr : stdout, state, given->fields.has_in);
    if (given->json)
        json_write_line(stdout, run_summary_to_json(state));
    else
        print_run_summary(state);
    return state->compared.differing > 0 ? EXIT_MISMATCH : EXIT_AGREE;
}

static int run(const invocation *given) {
    tensor_run state = {
        .flags = &flags,
        .compared = {.everywhere = flags.everywhere, .out = given->json ? stderr : stdout}};
    ref_op op = REF_QUANTIZE;
    if (!cli_op_with_dialect(given, &op, &state.error))
        return cli_fail("%s", state.error.text);
    if (!op_gives_tensor(op))
        return cli_fail("op: %s gives no tensor; use exactq eval", ref_op_name(op));
    if (!flags.output && !flags.compare)
        return cli_fail("give -o Y.npy, --compare THEIRS.npy, or both");
    if (flags.output && strcmp(flags.output, "-") == 0)
        return cli_fail("-o: must be a file, since the summary goes to standard output");
    if (flags.save_params && op != REF_DYNAMIC_QUANTIZE)
        return cli_fail("--save-params: only dynamic_quantize chooses parameters");

    const int status =
        work(&state, given, op) ? report(&state, given) : cli_fail("%s", state.error.text);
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
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS | STREAMS_LISTS,
    .options = options,
    .run = run,
};
