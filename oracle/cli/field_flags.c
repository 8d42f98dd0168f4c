/* A case's fields as flags. */
#include "case/names.h"
#include "cli/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCALE = 1,
    ZERO_POINT,
    OUT_SCALE,
    OUT_ZERO_POINT,
    MULTIPLIER,
    SHIFT,
    AXIS,
    BLOCK,
    OUT_MIN,
    OUT_MAX,
    NUDGED_MIN,
    NUDGED_MAX,
    DIALECT,
    IN,
    OUT,
    LAYOUT,
    SATURATE
};

enum { NUMERIC_END = DIALECT };
_Static_assert(NUMERIC_END - SCALE == LIST_FLAG_COUNT, "each list may have a file");

const struct poptOption cli_dialect_options[] = {
    {"dialect", 0, POPT_ARG_STRING, NULL, DIALECT, "a name from `exactq dialects`", "D"},
    POPT_TABLEEND};

const struct poptOption cli_field_options[] = {
    {"in", 0, POPT_ARG_STRING, NULL, IN, "input type, such as f32 or i32", "TYPE"},
    {"out", 0, POPT_ARG_STRING, NULL, OUT, "output type, such as i8 or u8", "TYPE"},
    {"scale", 0, POPT_ARG_STRING, NULL, SCALE, "scales; for requantize, the input's", "LIST"},
    {"zero-point", 0, POPT_ARG_STRING, NULL, ZERO_POINT, "zero points that go with them", "LIST"},
    {"out-scale", 0, POPT_ARG_STRING, NULL, OUT_SCALE, "requantize's output scale", "NUMBER"},
    {"out-zero-point", 0, POPT_ARG_STRING, NULL, OUT_ZERO_POINT, "for rescale and requantize", "N"},
    {"multiplier", 0, POPT_ARG_STRING, NULL, MULTIPLIER, "rescale's multipliers", "LIST"},
    {"shift", 0, POPT_ARG_STRING, NULL, SHIFT, "rescale's shifts; positive is left", "LIST"},
    {"axis", 0, POPT_ARG_STRING, NULL, AXIS, "channel axis; -1 is the last", "N"},
    {"layout", 0, POPT_ARG_STRING, NULL, LAYOUT, "OHWI, IHWC or OI, in place of --axis", "NAME"},
    {"block", 0, POPT_ARG_STRING, NULL, BLOCK, "ONNX's block size along the axis", "N"},
    {"out-min", 0, POPT_ARG_STRING, NULL, OUT_MIN, "least integer output", "N"},
    {"out-max", 0, POPT_ARG_STRING, NULL, OUT_MAX, "greatest integer output", "N"},
    {"saturate", 0, POPT_ARG_STRING, NULL, SATURATE, "for float8: true (default) or false", "BOOL"},
    {"nudged-min", 0, POPT_ARG_STRING, NULL, NUDGED_MIN, "dialect one's lower limits", "LIST"},
    {"nudged-max", 0, POPT_ARG_STRING, NULL, NUDGED_MAX, "dialect one's upper limits", "LIST"},
    POPT_TABLEEND};

typedef struct numeric_field {
    const char *key;
    size_t offset; /* of its fixed_list */
    bool is_integer, per_channel;
} numeric_field;

#define FIXED(member) #member, offsetof(field_flags, fixed.member)

static const numeric_field numeric_fields[NUMERIC_END] = {
    [SCALE] = {FIXED(scale), false, true},
    [ZERO_POINT] = {FIXED(zero_point), true, true},
    [OUT_SCALE] = {FIXED(out_scale), false, false},
    [OUT_ZERO_POINT] = {FIXED(out_zero_point), true, false},
    [MULTIPLIER] = {FIXED(multiplier), true, true},
    [SHIFT] = {FIXED(shift), true, true},
    [AXIS] = {FIXED(axis), true, false},
    [BLOCK] = {FIXED(block), true, false},
    [OUT_MIN] = {FIXED(out_min), true, false},
    [OUT_MAX] = {FIXED(out_max), true, false},
    [NUDGED_MIN] = {"nudged_min", offsetof(field_flags, nudged_min), false, true},
    [NUDGED_MAX] = {"nudged_max", offsetof(field_flags, nudged_max), false, true},
};

static fixed_list *list_of(const field_flags *fields, int option) {
    return (fixed_list *)((const char *)fields + numeric_fields[option].offset);
}

static const char *flag_name(int option) {
    const struct poptOption *entry = cli_field_options;
    while (entry->val != option)
        entry++;
    return entry->longName;
}

/* ml_dtypes saves int4, uint4, E8M0 and most float8 types alike, as one raw byte. A zero point has
 * the type of its side; a scale is taken for E8M0, or for bf16 if it has two bytes. */
static bool choose_raw_format(const field_flags *fields, int option, npy_reader *file,
                              message *error) {
    file->raw = NPY_RAW_AS_TYPE;
    file->raw_type = REF_BF16;
    if (!numeric_fields[option].is_integer && file->dtype.size == 1) {
        file->raw = NPY_RAW_AS_E8M0;
        fprintf(stderr, "%s: its raw bytes were read as E8M0; save float8 scales as float32\n",
                file->name);
    } else if (file->dtype.size == 1) {
        const bool is_input =
            option == ZERO_POINT && fields->has_in && ref_bytes(fields->in, 1) == 1;
        file->raw_type = is_input ? fields->in : fields->has_out ? fields->out : REF_I8;
        const ref_type_info *side = ref_type_of(file->raw_type);
        if (side->bits > (side->is_integer ? 4 : 8))
            return message_fail(error,
                                "%s: holds raw bytes, where 0x0f is -1 in i4 but 15 in u4; "
                                "name the type with --in or --out",
                                file->name);
    }
    if (file->raw == NPY_RAW_AS_TYPE)
        npy_print_bits_note(stderr, file, file->raw_type);
    return true;
}

static bool load_list(field_flags *fields, int option, message *error) {
    npy_reader *file = fields->files[option - SCALE];
    if (file->count == 0)
        return message_fail(error, "%s: holds no values", file->name);
    if (file->dtype.kind == 'V' && !choose_raw_format(fields, option, file, error))
        return false;
    if (option == SCALE && strchr("iu", file->dtype.kind) && file->dtype.size <= 2)
        fprintf(stderr, "%s: its integers were read as values; save bits with .view('V%zu')\n",
                file->name, file->dtype.size);
    const size_t count = fields->streams_lists ? 1 : file->count;
    double *values = allocate(count, sizeof(double));
    *list_of(fields, option) = (fixed_list){count, values};
    return npy_read(file, REF_F64, values, count, error);
}

static param_list param_list_of(const field_flags *fields, int option) {
    npy_reader *file = fields->files[option - SCALE];
    const fixed_list held = *list_of(fields, option);
    return (param_list){flag_name(option), file ? file->count : held.count, held, file};
}

param_list cli_param_list(const field_flags *fields, const char *key) {
    int option = SCALE;
    while (strcmp(numeric_fields[option].key, key) != 0)
        option++;
    return param_list_of(fields, option);
}

static bool check_list(const numeric_field *field, param_list list, message *error) {
    if (!field->per_channel && list.length != 1)
        return message_fail(error, "takes one value, not %zu", list.length);
    for (size_t i = 0; field->is_integer && i < list.held.count; i++)
        if (ref_round_to(REF_I32, list.held.values[i]) != list.held.values[i])
            return message_fail(error, "%.17g is not a value of i32", list.held.values[i]);
    return true;
}

static bool set_list(field_flags *fields, int option, const char *text, message *error) {
    const char *suffix = strrchr(text, '.');
    if (!suffix || strcasecmp(suffix, ".npy") != 0)
        return cli_parse_list(text, option == MULTIPLIER, list_of(fields, option), error);
    /* The reader keeps its path, so a copy of that follows it in memory. */
    const size_t path_size = strlen(text) + 1;
    npy_reader *file = fields->files[option - SCALE] = allocate(sizeof *file + path_size, 1);
    return npy_open(file, memcpy(file + 1, text, path_size), error);
}

/* 1,5 is also how much of the world writes 1.5. */
static void print_doubtful_list(const field_flags *fields, int option) {
    const fixed_list *list = list_of(fields, option);
    if (numeric_fields[option].is_integer || list->count != 2 || fields->files[option - SCALE] ||
        fields->fixed.axis.count > 0 || fields->layout != REF_PER_TENSOR)
        return;
    if (list->values[0] == floor(list->values[0]) && list->values[1] == floor(list->values[1]))
        fprintf(stderr, "--%s was read as 2 values, %g and %g; a decimal point is written \".\"\n",
                flag_name(option), list->values[0], list->values[1]);
}

bool cli_finish_fields(field_flags *fields, message *error) {
    for (int option = SCALE; option < NUMERIC_END; option++) {
        if (fields->files[option - SCALE] && !load_list(fields, option, error))
            return message_fail(error, "--%s: %s", flag_name(option), error->text);
        const param_list list = param_list_of(fields, option);
        if (list.length > 0 && !check_list(&numeric_fields[option], list, error))
            return message_fail(error, "--%s: %s", flag_name(option), error->text);
        print_doubtful_list(fields, option);
    }
    return true;
}

bool cli_set_field(field_flags *fields, int option, const char *text, message *error) {
    switch (option) {
    case DIALECT:
        fields->has_dialect = true;
        return dialect_from_name("--dialect", REF_OP_COUNT, text, &fields->dialect, error);
    case IN:
        fields->has_in = true;
        return type_from_name("--in", text, &fields->in, error);
    case OUT:
        fields->has_out = true;
        return type_from_name("--out", text, &fields->out, error);
    case LAYOUT:
        return layout_from_name(text, &fields->layout, error);
    case SATURATE:
        fields->no_saturate = strcasecmp(text, "false") == 0;
        return fields->no_saturate || strcasecmp(text, "true") == 0 ||
               message_fail(error, "--saturate: must be true or false");
    default:
        return set_list(fields, option, text, error) ||
               message_fail(error, "--%s: %s", flag_name(option), error->text);
    }
}

void cli_free_fields(field_flags *fields) {
    for (int option = SCALE; option < NUMERIC_END; option++) {
        npy_reader *file = fields->files[option - SCALE];
        if (file)
            npy_close(file);
        free(file);
        free((void *)list_of(fields, option)->values);
    }
}

static void put_name(json_t *object, const char *key, bool given, const char *name) {
    if (given)
        json_object_set_new(object, key, json_string(name));
}

/* Per-channel lists of one value are repeated to `sets` values. */
static json_t *to_json(const field_flags *fields, ref_op op, size_t sets) {
    json_t *object = json_pack("{s:s}", "op", ref_op_name(op));
    put_name(object, "dialect", fields->has_dialect, ref_dialect_name(fields->dialect));
    put_name(object, "in", fields->has_in, ref_type_of(fields->in)->name);
    put_name(object, "out", fields->has_out, ref_type_of(fields->out)->name);
    put_name(object, "layout", fields->layout != REF_PER_TENSOR, layout_name(fields->layout));
    if (fields->no_saturate)
        json_object_set_new(object, "saturate", json_false());
    for (int option = SCALE; option < NUMERIC_END; option++) {
        const numeric_field *field = &numeric_fields[option];
        const fixed_list *list = list_of(fields, option);
        if (list->count == 0)
            continue;
        json_t *values = json_array();
        for (size_t i = 0; i < (list->count == 1 ? sets : list->count); i++)
            json_array_append_new(values, value_to_json(field->is_integer ? REF_I32 : REF_F64,
                                                        list->values[i % list->count]));
        json_object_set(object, field->key,
                        field->per_channel ? values : json_array_get(values, 0));
        json_decref(values);
    }
    return object;
}

json_t *cli_fields_to_json(const field_flags *fields, ref_op op) {
    return to_json(fields, op, 1);
}

static void take_type_of(const npy_reader *file, bool *has_type, ref_type *type) {
    message unused;
    if (!*has_type && file && file->dtype.size <= 2 && strchr("iu", file->dtype.kind))
        *has_type = npy_type(file, type, &unused);
}

void cli_types_from_zero_points(field_flags *fields, ref_op op) {
    const npy_reader *zero_points = fields->files[ZERO_POINT - SCALE];
    if (op != REF_QUANTIZE)
        take_type_of(zero_points, &fields->has_in, &fields->in);
    take_type_of(op == REF_QUANTIZE ? zero_points : fields->files[OUT_ZERO_POINT - SCALE],
                 &fields->has_out, &fields->out);
}

field_flags cli_default_types(const field_flags *given, ref_op op) {
    field_flags implied = *given;
    cli_types_from_zero_points(&implied, op);
    const field_flags *fields = &implied;
    field_flags typed = implied;
    const bool is_cvt = fields->has_dialect && fields->dialect == REF_XNNPACK_CVT;
    if (!fields->has_in && is_cvt)
        typed.in = fields->has_out ? fields->out : REF_I8;
    else if (!fields->has_in)
        typed.in = op == REF_DEQUANTIZE                        ? REF_I8
                   : op == REF_RESCALE || op == REF_REQUANTIZE ? REF_I32
                                                               : REF_F32;
    if (!fields->has_out)
        typed.out = op == REF_DEQUANTIZE ? REF_F32 : is_cvt ? typed.in : REF_I8;
    if (!fields->has_out && op == REF_DYNAMIC_QUANTIZE)
        typed.out = REF_U8;
    typed.has_in = typed.has_out = true;
    return typed;
}

/* Takes over the reference to `object`. */
static bool read_call(json_t *object, size_t rank, const size_t *shape, ref_call *out,
                      message *error) {
    json_object_set_new(object, "shape", shape_to_json(rank, shape));
    const bool valid = call_from_json(object, out, error);
    json_decref(object);
    return valid;
}

bool cli_first_values_to_call(const field_flags *fields, ref_op op, size_t rank,
                              const size_t *shape, ref_call *out, message *error) {
    field_flags firsts = *fields;
    for (int option = SCALE; option < NUMERIC_END; option++)
        list_of(&firsts, option)->count = list_of(fields, option)->count > 0;
    return read_call(to_json(&firsts, op, 1), rank, shape, out, error);
}

bool cli_fields_to_call(const field_flags *fields, ref_op op, ref_call *out, message *error) {
    *out = (ref_call){0};
    if (!op_takes_params(op))
        return message_fail(error, "op: %s does not work element by element", ref_op_name(op));
    size_t sets = 1;
    for (int option = SCALE; option < NUMERIC_END; option++)
        if (list_of(fields, option)->count > sets)
            sets = list_of(fields, option)->count;
    field_flags flat = cli_default_types(fields, op);
    flat.layout = REF_PER_TENSOR;
    flat.fixed.axis = (fixed_list){sets > 1, &(double){0}};
    flat.fixed.block.count = 0;
    const bool valid = read_call(to_json(&flat, op, sets), 1, &sets, out, error);
    if (valid)
        out->x = allocate(ref_bytes(out->in, sets), 1);
    return valid;
}
