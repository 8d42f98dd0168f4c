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

static bool parse_list(const char *text, fixed_list *list, message *error) {
    double *values = allocate(strlen(text) / 2 + 1, sizeof(double));
    list->values = values;
    for (const char *item = text;;) {
        char *end = NULL;
        const double value = strtod(item, &end);
        const char *next = end + strspn(end, " ");
        if (end == item || (*next != ',' && *next != '\0'))
            return message_fail(error, "\"%.*s\" is not a number", (int)strcspn(item, ","), item);
        values[list->count++] = value;
        if (*next == '\0')
            return true;
        item = next + 1;
    }
}

/* The reader keeps its path, so a copy of that follows it in memory. */
static bool load_list(field_flags *fields, int option, const char *path, message *error) {
    const size_t path_size = strlen(path) + 1;
    npy_reader *file = fields->files[option - SCALE] = allocate(sizeof *file + path_size, 1);
    if (!npy_open(file, memcpy(file + 1, path, path_size), error))
        return false;
    if (file->count == 0)
        return message_fail(error, "%s: holds no values", path);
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
    fixed_list *list = list_of(fields, option);
    const char *suffix = strrchr(text, '.');
    const bool is_file = suffix && strcasecmp(suffix, ".npy") == 0;
    if (list->values)
        return message_fail(error, "--%s: given twice", flag_name(option));
    const bool read =
        is_file ? load_list(fields, option, text, error) : parse_list(text, list, error);
    if (read && check_list(&numeric_fields[option], param_list_of(fields, option), error))
        return true;
    return message_fail(error, "--%s: %s", flag_name(option), error->text);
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
        fields->no_saturate = strcmp(text, "false") == 0;
        return fields->no_saturate || strcmp(text, "true") == 0 ||
               message_fail(error, "--saturate: must be true or false");
    default:
        return set_list(fields, option, text, error);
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

field_flags cli_default_types(const field_flags *fields, ref_op op) {
    field_flags typed = *fields;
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
