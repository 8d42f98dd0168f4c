/* A call on a given tensor, from flags. Its parameters can be read a piece at a time, since blocks
 * make them grow with the tensor. */
#include "case/fields.h"
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

static bool takes_types(const field_flags *fields, ref_op op, ref_type in, ref_type out) {
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if ((!fields->has_dialect || dialect == fields->dialect) && ref_has_dialect(op, dialect) &&
            ref_has_types(op, dialect, in, out))
            return true;
    return false;
}

/* NumPy's astype(int) gives int64, and its rint a float, whatever type the kernel had. */
static bool infer_out(field_flags *fields, ref_op op, const npy_reader *y, message *error) {
    ref_type held = REF_F32;
    const bool is_typed = npy_type(y, &held, error);
    const bool is_wide = held == REF_I32 && (y->dtype.size > 4 || y->dtype.kind == 'u');
    if (held == REF_F64 && op == REF_DEQUANTIZE)
        held = REF_F32;
    if (is_typed && !is_wide && takes_types(fields, op, fields->in, held)) {
        fields->out = held;
        return fields->has_out = true;
    }
    cli_types_from_zero_points(fields, op);
    if (!is_typed)
        return fields->has_out || message_fail(error, "%s with --out", error->text);
    const char *kind = y->dtype.kind == 'f' ? "float" : y->dtype.kind == 'u' ? "uint" : "int";
    return fields->has_out ||
           message_fail(error,
                        "%s: holds %s%zu, which does not say what type the kernel gave from "
                        "%s; name it with --out",
                        y->name, kind, 8 * y->dtype.size, ref_type_of(fields->in)->name);
}

bool cli_infer_types(field_flags *fields, ref_op op, const npy_reader *x, const npy_reader *y,
                     message *error) {
    if (!fields->has_in) {
        if (!npy_type(x, &fields->in, error))
            return message_fail(error, "%s with --in", error->text);
        /* As in the frameworks, data to be quantized is made f32 if it is float64, or of a type
         * that the dialect does not take. */
        if ((op == REF_QUANTIZE || op == REF_DYNAMIC_QUANTIZE) &&
            (fields->in == REF_F64 || !takes_types(fields, op, fields->in, REF_U8)))
            fields->in = REF_F32;
        fields->has_in = true;
    }
    if (y && !fields->has_out && !infer_out(fields, op, y, error))
        return false;
    *fields = cli_default_types(fields, op);
    return true;
}

/* The count alone would let a transposed file through. */
static bool check_file_shape(param_list list, const ref_call *call, message *error) {
    if (!list.file || list.file->rank != call->rank || list.length == 1)
        return true;
    for (size_t i = 0; i < call->rank; i++) {
        const size_t wanted = call->block > 0 ? call->shape[i] : 1;
        if (i != ref_axis_of(call) && list.file->shape[i] != wanted)
            return message_fail(error,
                                "--%s: dimension %zu of the file is %zu, but must be %zu for %s "
                                "along axis %zu",
                                list.flag, i, list.file->shape[i], wanted,
                                call->block > 0 ? "blocks" : "channels", ref_axis_of(call));
    }
    return true;
}

static bool check_lists(const field_flags *fields, const ref_call *call, message *error) {
    const char *refusal = ref_form_refusal(call);
    if (refusal)
        return message_fail(error, "%s", refusal);
    const param_fields needed = call_fields(call);
    for (size_t f = 0; f < needed.count; f++) {
        const char *key = needed.items[f].name;
        const param_list list = cli_param_list(fields, key);
        if (list.length > 0 && !(call_check_length(call, key, list.length, error) &&
                                 check_file_shape(list, call, error)))
            return false;
    }
    return true;
}

bool cli_fields_to_outline(const field_flags *fields, ref_op op, size_t rank, const size_t *shape,
                           ref_call *out, message *error) {
    static const size_t one_element[REF_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    if (!cli_first_values_to_call(fields, op, rank, op_takes_params(op) ? one_element : shape, out,
                                  error))
        return false;
    memcpy(out->shape, shape, rank * sizeof *shape);
    if (check_lists(fields, out, error))
        return true;
    call_free(out);
    return false;
}

static bool read_list(param_list list, const param_field *field, size_t first, ref_call *piece,
                      message *error) {
    const bool is_held = list.held.count == list.length;
    const ref_type read_as = field->type == REF_I32 ? REF_I32 : REF_F64;
    void *values = allocate(piece->param_count, sizeof(double));
    const bool valid =
        is_held || ((list.file->position == first || npy_seek(list.file, first, error)) &&
                    npy_read(list.file, read_as, values, piece->param_count, error));
    for (size_t i = 0; valid && i < piece->param_count; i++) {
        const double value = is_held ? list.held.values[first + i] : ref_load(read_as, values, i);
        field_set(field, &piece->params[i], ref_round_to(field->type, value));
    }
    free(values);
    return valid || message_fail(error, "--%s: %s", list.flag, error->text);
}

bool cli_read_params(const field_flags *fields, const ref_call *outline, size_t first,
                     ref_call *piece, message *error) {
    for (size_t i = 0; i < piece->param_count; i++)
        piece->params[i] = outline->params[0];
    const param_fields needed = call_fields(outline);
    for (size_t f = 0; f < needed.count; f++) {
        const param_list list = cli_param_list(fields, needed.items[f].name);
        if (list.length > 1 && !read_list(list, &needed.items[f], first, piece, error))
            return false;
    }
    return call_check_params(piece, first, error);
}

bool cli_fields_to_shaped_call(const field_flags *fields, ref_op op, size_t rank,
                               const size_t *shape, ref_call *out, message *error) {
    if (!cli_fields_to_outline(fields, op, rank, shape, out, error))
        return false;
    if (!op_takes_params(op))
        return true;
    ref_call outline = *out;
    out->param_count = ref_channel_count(out);
    out->params = allocate(out->param_count, sizeof(ref_params));
    const bool valid = cli_read_params(fields, &outline, 0, out, error);
    call_free(&outline);
    if (!valid)
        call_free(out);
    return valid;
}
