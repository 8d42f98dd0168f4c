#include "case/fields.h"
#include "cli/cli.h"
#include "run/dynamic.h"
#include "run/pieces.h"
#include "run/summary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static run_flags flags;

static bool read_asked(tensor_run *state, ref_op op, const field_flags *fields) {
    const npy_reader *x = &state->x;
    /* An empty tensor has no piece with which its parameters would be checked. */
    if (x->count == 0)
        return cli_fields_to_shaped_call(fields, op, x->rank, x->shape, &state->asked,
                                         &state->error) &&
               (flags.everywhere || cli_check_domain(&state->asked, &state->error));
    return cli_fields_to_outline(fields, op, x->rank, x->shape, &state->asked, &state->error);
}

static bool describe(tensor_run *state, ref_op op, field_flags fields) {
    const npy_reader *theirs = flags.compare ? &state->compared.theirs : NULL;
    return cli_infer_types(&fields, op, &state->x, theirs, &state->error) &&
           read_asked(state, op, &fields) &&
           (!flags.compare || comparison_fits(&state->compared, &state->asked, &state->error));
}

static bool choose_params(tensor_run *state) {
    if (state->asked.op != REF_DYNAMIC_QUANTIZE) {
        state->call = state->asked;
        state->asked.params = NULL;
        return true;
    }
    if (!dynamic_choose(state->runner, &state->asked, &state->x, &state->chosen, &state->error))
        return false;
    state->call = dynamic_as_quantize(&state->asked, &state->chosen);
    return call_check_params(&state->call, 0, &state->error) ||
           message_fail(&state->error, "%s chose parameters that cannot be used: %s",
                        state->runner->name, state->error.text);
}

static bool run_piece(tensor_run *state, const ref_call *piece) {
    const size_t count = ref_element_count(piece);
    message *error = &state->error;
    const size_t offset = ref_bytes(piece->out, state->x.position);
    ref_result result = {0};
    bool going = npy_read(&state->x, piece->in, piece->x, count, error) &&
                 (state->chosen.y || run_on_target(state->runner, piece, &result, error));
    const void *y = state->chosen.y ? (const char *)state->chosen.y + offset : result.y;
    if (going && piece->op != REF_DEQUANTIZE)
        statistics_add(&state->seen, piece, y);
    going = going && (!flags.output || npy_write(&state->y, y, count, error)) &&
            (!flags.compare || comparison_add(&state->compared, &state->call, piece, y, error));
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
    return cli_read_params(fields, &state->call, first, piece, &state->error) &&
           (flags.everywhere || cli_check_domain(piece, &state->error));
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
    return going && (!flags.compare ||
                     comparison_is_conclusive(&state->compared, &state->call, &state->error));
}

static param_fields saved_fields(const tensor_run *state) {
    return flags.save_params ? result_fields(&state->asked) : (param_fields){0};
}

static bool declare_outputs(tensor_run *state) {
    const param_fields fields = saved_fields(state);
    for (size_t f = 0; f < fields.count; f++) {
        char **path = &state->saved_param_paths[f];
        *path =
            allocate(strlen(flags.save_params) + strlen(fields.items[f].name) + sizeof "..npy", 1);
        sprintf(*path, "%s.%s.npy", flags.save_params, fields.items[f].name);
        if (!output_declare("--save-params", *path, &state->error))
            return false;
    }
    return output_declare("-o", flags.output, &state->error);
}

/* If the tensor goes to standard output, all text goes to standard error from here on. */
static bool create_output(tensor_run *state) {
    if (!npy_create(&state->y, flags.output, state->asked.out, state->x.rank, state->x.shape,
                    &state->error))
        return false;
    if (output_is_stdout(flags.output))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return true;
}

static bool save_params(tensor_run *state) {
    const param_fields fields = saved_fields(state);
    const size_t count = state->chosen.param_count;
    void *values = allocate(count, sizeof(double));
    bool going = true;
    for (size_t f = 0; going && f < fields.count; f++) {
        const param_field *field = &fields.items[f];
        for (size_t i = 0; i < count; i++)
            ref_store(field->type, values, i, field_get(field, &state->chosen.params[i]));
        npy_writer writer;
        going = npy_create(&writer, state->saved_param_paths[f], field->type,
                           state->asked.layout != REF_PER_TENSOR, &count, &state->error) &&
                npy_write(&writer, values, count, &state->error);
    }
    free(values);
    return going;
}

static bool run_on_files(tensor_run *state, const invocation *given, ref_op op) {
    message *error = &state->error;
    if (!npy_open(&state->x, given->arguments[1], error) ||
        (flags.compare && !npy_open(&state->compared.theirs, flags.compare, error)) ||
        !describe(state, op, given->fields) || !declare_outputs(state))
        return false;
    state->runner = cli_open_target(given, error);
    return state->runner && choose_params(state) && (!flags.output || create_output(state)) &&
           run_pieces(state, &given->fields) && save_params(state) && outputs_commit(error);
}

static int report(const tensor_run *state, const invocation *given) {
    print_conversions(given->json ? stderr : stdout, state, given->fields.has_in);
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
        return cli_fail("-o: must be a file; standard output is /dev/stdout");
    if (flags.save_params && op != REF_DYNAMIC_QUANTIZE)
        return cli_fail("--save-params: only dynamic_quantize chooses parameters");

    const int status =
        run_on_files(&state, given, op) ? report(&state, given) : cli_fail("%s", state.error.text);
    npy_close(&state.x);
    npy_close(&state.compared.theirs);
    if (state.runner)
        target_close(state.runner);
    call_free(&state.asked);
    call_free(&state.call);
    result_free(&state.chosen);
    for (size_t f = 0; f < sizeof state.saved_param_paths / sizeof(char *); f++)
        free(state.saved_param_paths[f]);
    return status;
}

static const struct poptOption options[] = {
    {"output", 'o', POPT_ARG_STRING, &flags.output, 0, "write the result here", "Y.npy"},
    {"compare", 0, POPT_ARG_STRING, &flags.compare, 0,
     "compare someone's output with the result, and explain the first mismatches", "THEIRS.npy"},
    {"everywhere", 0, POPT_ARG_NONE, &flags.everywhere, 0,
     "take parameters, and count mismatches, where the dialect's upstream promises nothing", NULL},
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
