/* In a file, ggml's blocks are uint8 with whole rows of bytes along the last dimension. The
 * elements of MX and NVFP4 are float32 values, and their scales are a file of their own. */
#include "cli/run_blocks.h"

#include "case/blocks.h"
#include "check/case_source.h"
#include "check/explain.h"
#include "cli/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_EXPLAINED = 3 };

typedef struct block_run {
    tensor_run *run;
    const field_flags *fields;
    message *error;
    ref_call whole; /* it has no slot but `tensor_scale` */
    ref_field input, output;
    ref_type stored; /* the type of the input file, which may be narrower than the call's */
    npy_writer scales;
    size_t judged; /* blocks that were compared inside the domain */
} block_run;

static size_t length_of(const block_run *self) {
    return ref_block_format_of(self->whole.format)->length;
}

/* The call's shape, with `each` values for each block along the last dimension. */
static ref_shape shape_with(const block_run *self, size_t each) {
    ref_shape shape = self->whole.shape;
    shape.dims[shape.rank - 1] = shape.dims[shape.rank - 1] / length_of(self) * each;
    return shape;
}

static ref_shape output_shape(const block_run *self) {
    const ref_block_format_info *format = ref_block_format_of(self->whole.format);
    return shape_with(self, self->output == REF_BYTES ? format->bytes : format->length);
}

/* Describing the call ----------------------------------------------------------------------------
 */

static bool takes_their_scales(const block_run *self) {
    return self->run->compare && ref_gives(&self->whole, REF_SCALE);
}

static bool check_flags(const block_run *self) {
    const ref_call *call = &self->whole;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        const bool is_given = self->fields->given[field].count > 0;
        const bool is_theirs = field == REF_SCALE && takes_their_scales(self);
        if (is_given && !ref_takes(call, field) && !is_theirs)
            return message_fail(self->error, "--%s: not a field of %s in dialect %s and format %s",
                                cli_flag_name(field), ref_op_name(call->op), call->variant->dialect,
                                ref_block_format_of(call->format)->name);
        if (!is_given && is_theirs)
            return message_fail(self->error, "--compare: give their scales too, with --scale");
        if (!is_given && field < REF_X && ref_requires(call, field))
            return message_fail(self->error, "--%s: missing", cli_flag_name(field));
    }
    return !self->run->save_params || ref_gives(call, REF_SCALE) ||
           message_fail(self->error, "--save-params: %s",
                        call->op == REF_BLOCK_QUANTIZE ? "ggml's bytes hold their scales"
                                                       : "block_dequantize chooses none");
}

/* Widening is exact, so an f16 or bf16 file serves a dialect that lacks the type. */
static bool choose_input_type(block_run *self) {
    const npy_reader *x = &self->run->x;
    ref_call *call = &self->whole;
    self->stored = cli_type(self->fields, REF_IN);
    if (!self->stored && !npy_type(x, &self->stored, self->error))
        return message_fail(self->error, "%s with --in", self->error->text);
    if (!cli_type(self->fields, REF_IN) && self->stored == REF_F64)
        self->stored = REF_F32;
    call->in = self->stored;
    if (!ref_takes_types(call) && (call->in == REF_F16 || call->in == REF_BF16))
        call->in = REF_F32;
    return true;
}

static bool take_shape_of_blocks(block_run *self) {
    const npy_reader *x = &self->run->x;
    const ref_block_format_info *format = ref_block_format_of(self->whole.format);
    self->stored = self->input == REF_BYTES ? REF_U8 : REF_F32;
    if (self->input == REF_X)
        return x->dtype.kind == 'f' ||
               message_fail(self->error,
                            "%s: must hold the elements' values as floats, and not their codes",
                            x->name);
    if (x->dtype.size != 1 || x->dtype.kind != 'u')
        return message_fail(self->error, "%s: must hold ggml's bytes as uint8", x->name);
    ref_shape *shape = &self->whole.shape;
    if (shape->rank == 0 || format->bytes == 0)
        return true; /* the check of the call says what is wrong with either */
    size_t *last = &shape->dims[shape->rank - 1];
    if (*last % format->bytes)
        return message_fail(
            self->error,
            "%s: its last dimension, %zu, is no multiple of the %zu bytes of a %s block", x->name,
            *last, format->bytes, format->name);
    *last = *last / format->bytes * format->length;
    return true;
}

static bool check_scales(const block_run *self) {
    const npy_reader *file = self->fields->files[REF_SCALE];
    const size_t count = cli_list_length(self->fields, REF_SCALE);
    const ref_shape shape = shape_with(self, 1);
    if (self->fields->given[REF_SCALE].count && count != ref_channel_count(&self->whole))
        return message_fail(self->error,
                            "--scale: needs %zu values (one for each block), but has %zu",
                            ref_channel_count(&self->whole), count);
    if (file && file->shape.rank == shape.rank && memcmp(&file->shape, &shape, sizeof shape) != 0)
        return message_fail(self->error, "%s: its shape is not that of the blocks", file->name);
    const bool is_e8m0 = file && file->raw == NPY_RAW_AS_E8M0 && self->whole.format != REF_NVFP4;
    return !file || file->dtype.size > 1 || is_e8m0 ||
           message_fail(self->error,
                        "%s: must hold the scales' values as floats, and not their codes",
                        file->name);
}

static bool read_input(block_run *self, const ref_tensor *values) {
    npy_reader *x = &self->run->x;
    if (self->stored == values->type)
        return npy_read(x, values->type, values->data, values->count, self->error);
    void *narrow = allocate(ref_bytes(self->stored, values->count), 1);
    const bool is_read = npy_read(x, self->stored, narrow, values->count, self->error);
    for (size_t i = 0; is_read && i < values->count; i++)
        ref_store(values->type, values->data, i, ref_load(self->stored, narrow, i));
    free(narrow);
    return is_read;
}

/* A computed one rests on the whole tensor, so the file is read through first. */
static bool settle_tensor_scale(block_run *self) {
    const constraint *given = &self->fields->given[REF_TENSOR_SCALE];
    npy_reader *x = &self->run->x;
    float peak = 0, *values = allocate(PIECE_ELEMENTS, sizeof *values);
    bool is_read = true;
    while (!given->count && is_read && x->position < x->count) {
        const size_t left = x->count - x->position,
                     count = left < PIECE_ELEMENTS ? left : PIECE_ELEMENTS;
        is_read = read_input(self, &(ref_tensor){REF_F32, count, values});
        for (size_t i = 0; i < count; i++)
            peak = fabsf(values[i]) > peak && isfinite(values[i]) ? fabsf(values[i]) : peak;
    }
    free(values);
    ref_call of_peak = self->whole;
    of_peak.x = (ref_tensor){REF_F32, 1, &peak};
    call_add(&self->whole, REF_TENSOR_SCALE);
    ref_put(&self->whole.tensor_scale, 0,
            given->count ? given->values[0] : ref_tensor_scale(&of_peak));
    ref_call none = call_of_blocks(&self->whole, 0);
    const bool is_valid = is_read && call_check(&none, 0, self->error);
    call_free(&none);
    return is_valid && (given->count || npy_rewind(x, self->error) ||
                        message_fail(self->error, "%s; give --tensor-scale", self->error->text));
}

static bool describe(block_run *self) {
    ref_call *call = &self->whole;
    const constraint *format = &self->fields->given[REF_FORMAT];
    const npy_reader *theirs = &self->run->theirs;
    if (!format->count)
        return message_fail(self->error, "--format: missing");
    call->format = (ref_block_format)format->values[0];
    call->shape = self->run->x.shape;
    self->input = ref_takes(call, REF_BYTES) ? REF_BYTES : REF_X;
    self->output = ref_gives(call, REF_BYTES) ? REF_BYTES : REF_Y;
    if (!(call->op == REF_BLOCK_QUANTIZE ? choose_input_type(self) : take_shape_of_blocks(self)) ||
        !call_check_attributes(call, self->error) || !check_flags(self) || !check_scales(self))
        return false;
    const ref_shape shape = output_shape(self);
    if (self->run->compare && memcmp(&theirs->shape, &shape, sizeof shape) != 0 &&
        !(theirs->shape.rank == 1 && theirs->count == ref_shape_size(&shape)))
        return message_fail(self->error,
                            "%s: its shape is not that of the result, which has %zu values",
                            theirs->name, ref_shape_size(&shape));
    return call->format != REF_NVFP4 || settle_tensor_scale(self);
}

/* Running it -------------------------------------------------------------------------------------
 */

/* Reading rounds to f32, which could turn a wrong number into a right one. */
static bool read_exactly(block_run *self, npy_reader *file, const ref_tensor *values) {
    return npy_read(file, values->type, values->data, values->count, self->error) &&
           (file->rounded == 0 ||
            message_fail(self->error, "%s: holds numbers that are not values of f32", file->name));
}

static bool read_scales(block_run *self, size_t first, const ref_tensor *scales) {
    npy_reader *file = self->fields->files[REF_SCALE];
    if (file)
        return (first > 0 || npy_rewind(file, self->error)) && read_exactly(self, file, scales);
    for (size_t i = 0; i < scales->count; i++)
        ref_put(scales, i, self->fields->given[REF_SCALE].values[first + i]);
    return true;
}

static void judge_block(block_run *self, const ref_call *piece, size_t first, size_t block,
                        const ref_result *ours, const ref_result *theirs) {
    tensor_run *run = self->run;
    const ref_result right = result_block(piece, ours, block),
                     given = result_block(piece, theirs, block);
    const bool agrees = result_compare(&right, &given, true).count == 0;
    if (agrees && self->judged > 0) {
        self->judged++;
        return;
    }
    if (!run->everywhere && !ref_block_in_domain(piece, block, ref_tensor_scale(piece))) {
        run->excused += !agrees;
        return;
    }
    self->judged++;
    if (agrees || ++run->differing > MOST_EXPLAINED)
        return;
    if (run->differing == 1)
        run->first_differing = first + block;
    ref_call single = call_of_blocks(piece, 1);
    call_copy_block(&single, 0, piece, block);
    fprintf(run->notes, "block %zu, from element %zu on:\n", first + block,
            (first + block) * length_of(self));
    explain_difference(run->notes, &single, &right, &given, true);
    fputc('\n', run->notes);
    call_free(&single);
}

static bool compare_piece(block_run *self, const ref_call *piece, size_t first,
                          const ref_result *ours) {
    ref_result theirs = result_copy(ours);
    const bool is_read = read_exactly(self, &self->run->theirs, &theirs.slots[self->output]) &&
                         (!theirs.scale.data || read_scales(self, first, &theirs.scale));
    for (size_t i = 0; is_read && i < ref_channel_count(piece); i++)
        judge_block(self, piece, first, i, ours, &theirs);
    result_free(&theirs);
    return is_read;
}

static bool run_piece(block_run *self, size_t first, size_t count) {
    tensor_run *run = self->run;
    ref_call piece = call_of_blocks(&self->whole, count);
    ref_result result = {0};
    const ref_tensor *output = &result.slots[self->output];
    const bool is_done =
        (piece.op == REF_BLOCK_QUANTIZE ? read_input(self, &piece.x)
                                        : read_exactly(self, &run->x, &piece.slots[self->input])) &&
        (!piece.scale.data || read_scales(self, first, &piece.scale)) &&
        call_check(&piece, first, self->error) &&
        run_on_target(run, &piece, &result) == OUTCOME_ANSWERED &&
        (!run->output || npy_write(&run->y, output->data, output->count, self->error)) &&
        (!run->save_params || npy_write(&self->scales, result.scale.data, count, self->error)) &&
        (!run->compare || compare_piece(self, &piece, first, &result));
    result_free(&result);
    call_free(&piece);
    return is_done;
}

static bool create_outputs(block_run *self) {
    tensor_run *run = self->run;
    const ref_shape of_output = output_shape(self), of_scales = shape_with(self, 1);
    const char *t_path = run->saved_param_paths[REF_TENSOR_SCALE];
    npy_writer t;
    if (run->output && !npy_create(&run->y, run->output, ref_slot_type(&self->whole, self->output),
                                   &of_output, self->error))
        return false;
    if (run->output && output_is_stdout(run->output))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return (!run->save_params || npy_create(&self->scales, run->saved_param_paths[REF_SCALE],
                                            REF_F32, &of_scales, self->error)) &&
           (!t_path || (npy_create(&t, t_path, REF_F32, &(ref_shape){0}, self->error) &&
                        npy_write(&t, self->whole.tensor_scale.data, 1, self->error)));
}

static bool run_pieces(block_run *self) {
    const tensor_run *run = self->run;
    const size_t count = ref_channel_count(&self->whole), most = PIECE_ELEMENTS / length_of(self);
    for (size_t first = 0; first < count; first += most)
        if (!run_piece(self, first, count - first < most ? count - first : most))
            return false;
    if (!run->compare || run->differing > 0 || !too_few_judged(self->judged, count))
        return true;
    if (count == 0)
        return message_fail(self->error, "nothing was compared: the tensors are empty");
    return message_fail(self->error,
                        "next to nothing was compared: only %zu of %zu blocks lie in the domain of "
                        "%s; add --everywhere",
                        self->judged, count, self->whole.variant->dialect);
}

/* Reporting --------------------------------------------------------------------------------------
 */

static void print_summary(const block_run *self) {
    const tensor_run *run = self->run;
    const ref_call *call = &self->whole;
    const size_t count = ref_channel_count(call);
    printf("%s %s, %s, on %s: %zu block%s of %zu\n", ref_op_name(call->op), call->variant->dialect,
           kind_name(kind_of(call)).text, run->runner->name, count, count == 1 ? "" : "s",
           length_of(self));
    if (ref_gives(call, REF_TENSOR_SCALE))
        printf("tensor_scale: %.9g\n", ref_get(&call->tensor_scale, 0));
    print_comparison_and_output(run, count, " blocks");
    print_saved_params(run);
    if (run->output && !run->save_params && ref_gives(call, REF_SCALE))
        puts("That file has only the elements; --save-params writes their scales too.");
}

static json_t *summary_to_json(const block_run *self) {
    const tensor_run *run = self->run;
    const ref_call *call = &self->whole;
    json_t *summary = json_pack(
        "{s:o, s:s*, s:I, s:I, s:I}", "format", attribute_to_json(REF_FORMAT, call->format), "in",
        call->in ? ref_type_of(call->in)->name : NULL, "elements",
        (json_int_t)ref_element_count(call), "blocks", (json_int_t)ref_channel_count(call),
        "rounded_inputs", (json_int_t)run->x.rounded);
    json_object_update_new(summary,
                           result_to_json(call, &(ref_result){.tensor_scale = call->tensor_scale}));
    put_comparison(summary, run);
    return summary;
}

bool run_blocks(tensor_run *run, const invocation *given, ref_op op, const ref_variant *variant) {
    block_run self = {.run = run,
                      .fields = &given->fields,
                      .error = &run->error,
                      .whole = {.op = op, .variant = variant}};
    const bool is_done = describe(&self) && declare_saved_params(run, &self.whole) &&
                         create_outputs(&self) && run_pieces(&self) && outputs_commit(self.error);
    if (is_done)
        npy_print_bits_note(run->notes, &run->x, self.stored);
    if (is_done && run->x.rounded > 0)
        fprintf(run->notes, "%s: rounded to %s, which changed %zu of its values\n", run->x.name,
                ref_type_of(self.stored)->name, run->x.rounded);
    if (is_done && given->json)
        json_write_line(stdout, summary_to_json(&self));
    else if (is_done)
        print_summary(&self);
    call_free(&self.whole);
    return is_done;
}
