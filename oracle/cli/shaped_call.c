/* A call on a given tensor, from flags. Its parameters can be read a piece at a time, since blocks
 * make them grow with the tensor. */
#include "case/names.h"
#include "cli/options.h"

#include <stdlib.h>

void cli_set_type(field_flags *fields, ref_field side, ref_type type) {
    static double types[REF_E8M0 + 1];
    types[type] = type;
    fields->given[side] = (constraint){.count = type != REF_NO_TYPE, .values = &types[type]};
}

/* The variant that --dialect names, or NULL. */
static const ref_variant *named_variant(const field_flags *fields, ref_op op) {
    const ref_variant *named = NULL;
    if (fields->dialect)
        dialect_from_name("", op, fields->dialect, &named, &(message){""});
    return named;
}

/* Whether the --dialect takes these types, or without that flag, whether any dialect does. */
static bool takes_types(const field_flags *fields, ref_op op, ref_type in, ref_type out,
                        bool with_extras) {
    const ref_variant *only = named_variant(fields, op);
    for (size_t i = 0; i < ref_op_of(op)->variant_count; i++) {
        const ref_call call = {op, only ? only : &ref_op_of(op)->variants[i], .in = in, .out = out};
        if (ref_takes_types(&call) && (with_extras || !ref_has_extra_types(&call)))
            return true;
    }
    return false;
}

/* float64 is only what NumPy makes of numbers that have no type. */
static ref_type type_of_scales(const npy_reader *file) {
    if (file->raw != NPY_RAW_AS_READ)
        return file->raw == NPY_RAW_AS_E8M0 ? REF_E8M0 : file->raw_type;
    const ref_type held = npy_type_for(file->dtype);
    return held == REF_F32 || held == REF_F16 ? held : REF_NO_TYPE;
}

/* It is left out where it changes no bit, since a kernel need not take it. f32 holds a scale of any
 * type, so with f32 data the type matters only to a dialect that divides in it. */
static void take_type_of_scales(field_flags *fields, ref_op op) {
    if (!ref_op_takes(op, REF_SCALE_TYPE) || !fields->files[REF_SCALE] ||
        cli_type(fields, REF_SCALE_TYPE))
        return;
    const ref_type held = type_of_scales(fields->files[REF_SCALE]);
    const ref_type data = cli_type(fields, ref_op_of(op)->quantizes ? REF_IN : REF_OUT);
    const ref_call call = {.op = op, .variant = named_variant(fields, op)};
    const bool sets_precision =
        call.variant ? ref_takes(&call, REF_PRECISION) : ref_op_takes(op, REF_PRECISION);
    if (held != data && data != REF_F64 && (data != REF_F32 || sets_precision))
        cli_set_type(fields, REF_SCALE_TYPE, held);
}

/* Whether the flags call for a range that is centred on 0, which is usually signed. */
static bool is_symmetric(const field_flags *fields, ref_op op) {
    const constraint *given = fields->given;
    const ref_call call = {
        op, named_variant(fields, op), .out = REF_I8,
        .layout =
            given[REF_LAYOUT].count ? (ref_layout)given[REF_LAYOUT].values[0] : REF_PER_TENSOR,
        .symmetric = given[REF_SYMMETRIC].count && given[REF_SYMMETRIC].values[0]};
    return call.variant ? ref_is_symmetric(&call) : call.symmetric;
}

static void take_types_of_zero_points(field_flags *fields, ref_op op) {
    for (ref_field slot = REF_X; slot-- > 0;) {
        const npy_reader *file = fields->files[slot];
        const ref_field side =
            slot == REF_OUT_ZERO_POINT || ref_op_of(op)->quantizes ? REF_OUT : REF_IN;
        if (ref_field_of(slot)->role == REF_ROLE_ZERO_POINT && file && !cli_type(fields, side) &&
            npy_holds_narrow_integers(file))
            cli_set_type(fields, side, npy_type_for(file->dtype));
    }
}

field_flags cli_default_types(const field_flags *given, ref_op op) {
    /* The first pair that is taken. The u8 pair is only for an op that chooses its zero point. */
    static const ref_type usual[][2] = {{REF_F32, REF_U8}, {REF_F32, REF_I8},  {REF_I8, REF_F32},
                                        {REF_I32, REF_I8}, {REF_I64, REF_I16}, {REF_I8, REF_I8}};
    const bool is_signed = is_symmetric(given, op) && takes_types(given, op, REF_F32, REF_I8, true);
    size_t pair = ref_op_gives(op, REF_ZERO_POINT) && !is_signed ? 0 : 1;
    while (pair + 1 < sizeof usual / sizeof *usual &&
           !takes_types(given, op, usual[pair][0], usual[pair][1], true))
        pair++;
    field_flags typed = *given;
    take_types_of_zero_points(&typed, op);
    const ref_type in = cli_type(&typed, REF_IN), out = cli_type(&typed, REF_OUT);
    /* A dialect whose usual pair has one type for both sides keeps to that. */
    const ref_type shared = usual[pair][0] != usual[pair][1] ? REF_NO_TYPE : in ? in : out;
    if (!in && ref_op_takes(op, REF_IN))
        cli_set_type(&typed, REF_IN, shared ? shared : usual[pair][0]);
    if (!out && ref_op_takes(op, REF_OUT))
        cli_set_type(&typed, REF_OUT, shared ? shared : usual[pair][1]);
    take_type_of_scales(&typed, op);
    return typed;
}

/* The usual type if it is declared, and else the first declared one that the dialect takes. */
static void adopt_type(field_flags *fields, ref_op op, ref_field side, ref_set declared) {
    const field_flags usual = cli_default_types(fields, op);
    const ref_type in = cli_type(&usual, REF_IN), out = cli_type(&usual, REF_OUT);
    if (cli_type(fields, side) || ref_set_has(declared, cli_type(&usual, side)))
        return;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT && !cli_type(fields, side); type++)
        if (ref_set_has(declared, type) &&
            takes_types(fields, op, side == REF_IN ? type : in, side == REF_IN ? out : type, true))
            cli_set_type(fields, side, type);
}

void cli_adopt_declaration(field_flags *fields, ref_op op, const support *declared) {
    adopt_type(fields, op, REF_IN, declared->in_types);
    adopt_type(fields, op, REF_OUT, declared->out_types);
    for (ref_field slot = REF_OUT_MIN; slot <= REF_OUT_MAX; slot++)
        if (!fields->given[slot].count && declared->fields[slot].count)
            fields->given[slot] = declared->fields[slot];
}

/* NumPy's astype(int) gives int64, and its rint a float, whatever type the kernel had. */
static bool infer_out(field_flags *fields, ref_op op, const npy_reader *y, message *error) {
    const ref_type in = cli_type(fields, REF_IN);
    ref_type held = REF_NO_TYPE;
    const bool is_typed = npy_type(y, &held, error);
    const bool is_wide = held == REF_I32 && (y->dtype.size > 4 || y->dtype.kind == 'u');
    held = held == REF_F64 ? REF_F32 : held;
    if (is_typed && !is_wide && takes_types(fields, op, in, held, true))
        cli_set_type(fields, REF_OUT, held);
    take_types_of_zero_points(fields, op);
    if (cli_type(fields, REF_OUT))
        return true;
    if (!is_typed)
        return message_fail(error, "%s with --out", error->text);
    const char *kind = y->dtype.kind == 'f' ? "float" : y->dtype.kind == 'u' ? "uint" : "int";
    return message_fail(error,
                        "%s: holds %s%zu, which does not say what type the kernel gave from %s; "
                        "name it with --out",
                        y->name, kind, 8 * y->dtype.size, ref_type_of(in)->name);
}

bool cli_infer_types(field_flags *fields, ref_op op, const npy_reader *x, const npy_reader *y,
                     message *error) {
    ref_type in = cli_type(fields, REF_IN);
    if (!in) {
        if (!npy_type(x, &in, error))
            return message_fail(error, "%s with --in", error->text);
        /* As in the frameworks, data to be quantized is made f32 if it is float64, or of a type
         * that the dialect takes only when it is named. */
        if (ref_op_of(op)->quantizes &&
            (in == REF_F64 || !takes_types(fields, op, in, REF_U8, false)))
            in = REF_F32;
        else if (named_variant(fields, op) && takes_types(fields, op, REF_I64, REF_I16, true))
            in = REF_I64;
        cli_set_type(fields, REF_IN, in);
    }
    if (y && !cli_type(fields, REF_OUT) && !infer_out(fields, op, y, error))
        return false;
    *fields = cli_default_types(fields, op);
    return true;
}

/* Reads the flags as a case, with the first value of each parameter. The JSON reader then gives
 * the same refusals as for a case file. */
static bool read_as_case(const field_flags *fields, ref_op op, ref_call *out, message *error) {
    json_t *object = json_pack("{s:s, s:s*}", "op", ref_op_name(op), "dialect", fields->dialect);
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        const constraint *given = &fields->given[field];
        const bool is_shape = ref_is_list(field);
        if (given->count == 0 && field != REF_SHAPE)
            continue;
        json_t *value = is_shape             ? json_array()
                        : ref_is_slot(field) ? value_to_json(REF_F64, given->values[0])
                                             : attribute_to_json(field, given->values[0]);
        for (size_t i = 0; is_shape && i < given->count; i++)
            json_array_append_new(value, json_real(given->values[i]));
        json_object_set_new(object, ref_field_of(field)->name, value);
    }
    const bool valid = call_from_json(object, out, error);
    json_decref(object);
    return valid;
}

/* The count alone would let a transposed file through. */
static bool check_file_shape(const npy_reader *file, ref_field slot, const ref_call *call,
                             message *error) {
    if (!file || file->shape.rank != call->shape.rank || file->count == 1)
        return true;
    for (size_t i = 0; i < call->shape.rank; i++) {
        const size_t wanted = call->block > 0 ? call->shape.dims[i] : 1;
        if (i != ref_axis_of(call) && file->shape.dims[i] != wanted)
            return message_fail(error,
                                "--%s: dimension %zu of the file is %zu, but must be %zu for %s "
                                "along axis %zu",
                                cli_flag_name(slot), i, file->shape.dims[i], wanted,
                                call->block > 0 ? "blocks" : "channels", ref_axis_of(call));
    }
    return true;
}

static bool read_outline(field_flags fields, ref_op op, const ref_shape *shape, bool one_serves_all,
                         ref_call *out, message *error) {
    double dims[REF_MAX_RANK]; /* those of one channel, if the op takes parameters */
    for (size_t i = 0; i < shape->rank; i++)
        dims[i] = ref_is_elementwise(op) ? 1 : (double)shape->dims[i];
    fields.given[REF_SHAPE] = (constraint){.count = shape->rank, .values = dims};
    if (!read_as_case(&fields, op, out, error))
        return false;
    out->shape = *shape;
    bool valid = call_check_attributes(out, error);
    if (valid && fields.runtime && ref_runtime_variant(fields.runtime, out) != out->variant)
        valid = message_fail(
            error, "--as: %s does not use %s for these types; name them with --in and --out",
            fields.runtime->name, fields.dialect);
    for (ref_field slot = 0; valid && slot < REF_X; slot++)
        if (cli_list_length(&fields, slot) > (one_serves_all ? 1 : 0))
            valid = call_check_length(out, slot, cli_list_length(&fields, slot), error) &&
                    check_file_shape(fields.files[slot], slot, out, error);
    if (!valid)
        call_free(out);
    return valid;
}

bool cli_fields_to_outline(const field_flags *fields, ref_op op, const ref_shape *shape,
                           ref_call *out, message *error) {
    return read_outline(*fields, op, shape, false, out, error);
}

static bool read_list(const field_flags *fields, ref_field slot, size_t first,
                      const ref_tensor *out, message *error) {
    const constraint *held = &fields->given[slot];
    npy_reader *file = held->count < cli_list_length(fields, slot) ? fields->files[slot] : NULL;
    const ref_type read_as = out->type == REF_I32 ? REF_I32 : REF_F64;
    void *values = allocate(out->count, sizeof(double));
    const bool valid = !file || ((file->position == first || npy_seek(file, first, error)) &&
                                 npy_read(file, read_as, values, out->count, error));
    for (size_t i = 0; valid && i < out->count; i++)
        ref_put(out, i, file ? ref_load(read_as, values, i) : held->values[first + i]);
    free(values);
    return valid || message_fail(error, "--%s: %s", cli_flag_name(slot), error->text);
}

bool cli_read_params(const field_flags *fields, size_t first, ref_call *piece, message *error) {
    bool valid = true;
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor outline = piece->slots[slot];
        if (!outline.data)
            continue;
        call_add(piece, slot);
        if (cli_list_length(fields, slot) > 1)
            valid = valid && read_list(fields, slot, first, &piece->slots[slot], error);
        else
            for (size_t i = 0; i < piece->slots[slot].count; i++)
                ref_put(&piece->slots[slot], i, ref_get(&outline, 0));
    }
    return valid && call_check(piece, first, error);
}

static bool read_call(const field_flags *fields, ref_op op, const ref_shape *shape,
                      bool one_serves_all, ref_call *out, message *error) {
    if (!read_outline(*fields, op, shape, one_serves_all, out, error))
        return false;
    ref_call outline = *out;
    const bool valid = cli_read_params(fields, 0, out, error);
    call_free(&outline);
    if (!valid)
        call_free(out);
    return valid;
}

bool cli_fields_to_shaped_call(const field_flags *fields, ref_op op, const ref_shape *shape,
                               ref_call *out, message *error) {
    return read_call(fields, op, shape, false, out, error);
}

bool cli_fields_to_call(const field_flags *fields, ref_op op, ref_call *out, message *error) {
    *out = (ref_call){0};
    if (!ref_is_elementwise(op))
        return message_fail(error, "op: %s does not work element by element", ref_op_name(op));
    size_t sets = 1;
    for (ref_field slot = 0; slot < REF_X; slot++)
        sets = fields->given[slot].count > sets ? fields->given[slot].count : sets;
    field_flags flat = cli_default_types(fields, op);
    flat.given[REF_LAYOUT].count = flat.given[REF_BLOCK].count = 0;
    flat.given[REF_AXIS] = (constraint){.count = sets > 1, .values = &(double){0}};
    const bool valid = read_call(&flat, op, &(ref_shape){1, {sets}}, true, out, error);
    if (valid)
        call_add(out, REF_X);
    return valid;
}
