#include "run/run.h"
#include "cli/run_blocks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tensor_run state;
static message *const error = &state.error;

/* Reads the parameters of a piece, unless they are at hand: pieces that span the axis share them.
 */
static bool give_params(const field_flags *fields, size_t first, ref_call *piece) {
    const size_t end = first + ref_channel_count(piece);
    if (first < state.window_begin || end > state.window_end) {
        call_free(&state.window);
        state.window = *piece;
        state.window_begin = first;
        state.window_end = end;
        if (!cli_read_params(fields, first, &state.window, error) ||
            (!state.everywhere && !cli_check_domain(&state.window, error)))
            return false;
    }
    piece_borrow_params(piece, &state.window, first - state.window_begin);
    return true;
}

static bool describe(ref_op op, field_flags fields) {
    const npy_reader *x = &state.x, *theirs = state.compare ? &state.theirs : NULL;
    support declared = state.runner->supports;
    declared.in_types = UINT64_MAX; /* the files say what they hold */
    declared.out_types |= theirs ? UINT64_MAX : 0;
    cli_adopt_declaration(&fields, op, &declared);
    if (!cli_infer_types(&fields, op, x, theirs, error) ||
        !cli_fields_to_outline(&fields, op, &x->shape, &state.asked, error))
        return false;
    ref_call whole = state.call = state.asked;
    /* An empty tensor has no piece with which its parameters would be checked. */
    if (x->count == 0 && ref_is_elementwise(op) && !give_params(&fields, 0, &whole))
        return false;
    return !theirs || memcmp(&theirs->shape, &x->shape, sizeof x->shape) == 0 ||
           (theirs->shape.rank == 1 && theirs->count == x->count) ||
           message_fail(error, "%s: its shape is not that of the input", theirs->name);
}

static bool run_piece(const ref_call *piece) {
    const size_t count = piece->x.count, offset = ref_bytes(piece->out, state.x.position);
    const char *whole_y = state.chosen.y.data;
    ref_result result = {0};
    bool going = npy_read(&state.x, piece->in, piece->x.data, count, error) &&
                 (whole_y || run_piece_on_target(&state, piece, &result) == OUTCOME_ANSWERED);
    const void *y = whole_y ? whole_y + offset : result.y.data;
    if (going && piece->op != REF_DEQUANTIZE)
        statistics_add(&state, piece, y);
    going = going && (!state.output || npy_write(&state.y, y, count, error)) &&
            (!state.compare || comparison_add(&state, piece, y));
    result_free(&result);
    return going;
}

static bool run_pieces(const field_flags *fields) {
    void *x = allocate(ref_bytes(state.call.in, PIECE_ELEMENTS), 1);
    bool going = true;
    while (going && state.x.position < state.x.count) {
        ref_call piece = piece_at(&state.call, state.x.position, PIECE_ELEMENTS);
        going = give_params(fields, ref_channel_of(&state.call, state.x.position), &piece);
        piece.x = (ref_tensor){piece.in, ref_element_count(&piece), x};
        going = going && run_piece(&piece);
    }
    free(x);
    return going && (!state.compare || comparison_is_conclusive(&state));
}

/* If the tensor goes to standard output, all text goes to standard error from here on. */
static bool create_output(void) {
    if (!npy_create(&state.y, state.output, state.asked.out, &state.x.shape, error))
        return false;
    if (output_is_stdout(state.output))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return true;
}

static bool save_params(void) {
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const char *path = state.saved_param_paths[slot];
        const ref_tensor *values = &state.chosen.slots[slot];
        const ref_shape shape = {state.asked.layout != REF_PER_TENSOR, {values->count}};
        npy_writer writer;
        if (path && !(npy_create(&writer, path, values->type, &shape, error) &&
                      npy_write(&writer, values->data, values->count, error)))
            return false;
    }
    return true;
}

/* What libexactq has no kernels for runs on the reference, unless a target is named. */
static bool open_runner(const invocation *given, ref_op op, const ref_variant *variant) {
    state.runner = cli_open_target(given, error);
    if (!state.runner || target_has_kernels(state.runner, op, variant, error))
        return state.runner != NULL;
    target_close(state.runner);
    state.runner = given->target ? NULL : target_open("reference", error);
    return state.runner != NULL;
}

static bool run_on_files(const invocation *given, ref_op op, const ref_variant *variant) {
    if (!npy_open(&state.x, given->arguments[1], error) ||
        (state.compare && !npy_open(&state.theirs, state.compare, error)) ||
        !output_declare("-o", state.output, error) || !open_runner(given, op, variant))
        return false;
    if (ref_has_blocks(op))
        return run_blocks(&state, given, op, variant);
    if (!describe(op, given->fields) || !declare_saved_params(&state, &state.asked))
        return false;
    if ((op == REF_DYNAMIC_QUANTIZE && !dynamic_choose(&state)) ||
        (state.output && !create_output()) || !run_pieces(&given->fields) || !save_params() ||
        !outputs_commit(error))
        return false;
    print_run_conversions(&state, cli_type(&given->fields, REF_IN) != REF_NO_TYPE);
    if (given->json)
        json_write_line(stdout, run_summary_to_json(&state));
    else
        print_run_summary(&state);
    return true;
}

/* The state is static, so its memory and its input files last until the program ends. */
static int run(const invocation *given) {
    ref_op op = REF_QUANTIZE;
    const ref_variant *variant = NULL;
    if (!cli_op_with_dialect(given, &op, &variant, error))
        return cli_fail("%s", error->text);
    if (!ref_op_gives(op, REF_Y))
        return cli_fail("op: %s gives no tensor; use exactq eval", ref_op_name(op));
    if (ref_is_layer(op))
        return cli_fail("op: %s is a layer; use exactq eval", ref_op_name(op));
    if (!state.output && !state.compare)
        return cli_fail("give -o Y.npy, --compare THEIRS.npy, or both");
    if (state.output && strcmp(state.output, "-") == 0)
        return cli_fail("-o: must be a file; standard output is /dev/stdout");
    if (state.save_params && !ref_op_gives(op, REF_SCALE))
        return cli_fail(
            "--save-params: only dynamic_quantize and block_quantize choose parameters");
    state.notes = given->json ? stderr : stdout;
    const int status = !run_on_files(given, op, variant) ? cli_fail("%s", error->text)
                       : state.differing > 0             ? EXIT_MISMATCH
                                                         : EXIT_AGREE;
    if (state.runner)
        target_close(state.runner);
    return status;
}

static const struct poptOption options[] = {
    {"output", 'o', POPT_ARG_STRING, &state.output, 0, "write the result here", "Y.npy"},
    {"compare", 0, POPT_ARG_STRING, &state.compare, 0,
     "compare someone's output with the result, and explain the first mismatches", "THEIRS.npy"},
    {"everywhere", 0, POPT_ARG_NONE, &state.everywhere, 0,
     "take parameters, and count mismatches, where the dialect's upstream promises nothing", NULL},
    {"save-params", 0, POPT_ARG_STRING, &state.save_params, 0,
     "write the parameters that the op chose to PREFIX.scale.npy and so on", "PREFIX"},
    POPT_TABLEEND};

const command run_command = {
    .name = "run",
    .summary = "Apply an op to a NumPy tensor file",
    .arguments = "OP X.npy -o Y.npy --dialect D",
    .details =
        "OP is quantize, dequantize, rescale, requantize, dynamic_quantize, logistic, tanh,\n"
        "block_quantize or block_dequantize.\n"
        "The input's type comes from its file, but float64 is rounded to f32 unless --in f64 "
        "is\ngiven. "
        "A file of scales gives --scale-type. By default, a recipe runs on the reference.",
    .example = "exactq run quantize x.npy -o y.npy --dialect onnx --out i8 --scale 0.05\n"
               "exactq run quantize x.npy --compare theirs.npy --dialect tflite --axis 0 "
               "--scale scales.npy\n"
               "exactq run block_quantize w.npy -o q.npy --dialect ggml --format q4_0",
    .min_arguments = 2,
    .max_arguments = 2,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS | STREAMS_LISTS,
    .options = options,
    .run = run,
};
