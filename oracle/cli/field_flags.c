/* A case's fields as flags. Each flag's name, help and parsing follow from the field's record. */
#include "case/names.h"
#include "cli/options.h"

#include <math.h>
#include <string.h>

/* The others are an op's inputs, which come from a file or from the generator. */
static bool has_flag(ref_field field) {
    const ref_role role = ref_field_of(field)->role;
    return field != REF_SHAPE && role != REF_ROLE_DATA && role != REF_ROLE_REAL &&
           role != REF_ROLE_EXTREME;
}

static bool holds_integers(ref_field field) {
    return !ref_is_slot(field) || ref_slot_type(&(ref_call){0}, field) == REF_I32;
}

static bool is_list(ref_field field) {
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if (ref_op_of(op)->takes[field].grain > REF_LIST_OF_ONE)
            return true;
    return ref_is_list(field);
}

const char *cli_flag_name(ref_field field) {
    static char names[REF_FIELD_COUNT][32];
    const char *key = ref_field_of(field)->name;
    for (size_t i = 0; key[i] && i + 1 < sizeof *names; i++)
        names[field][i] = (char)(key[i] == '_' ? '-' : key[i]);
    return names[field];
}

static const char *placeholder(ref_field field) {
    const ref_role role = ref_field_of(field)->role;
    if (role == REF_ROLE_TYPE || role == REF_ROLE_LAYOUT || role == REF_ROLE_FORMAT)
        return role == REF_ROLE_TYPE ? "TYPE" : "NAME";
    if (role == REF_ROLE_FLAG || role == REF_ROLE_NEGATED_FLAG)
        return "true|false";
    return is_list(field) ? "LIST" : holds_integers(field) ? "N" : "NUMBER";
}

const struct poptOption *cli_field_options(void) {
    static struct poptOption table[REF_FIELD_COUNT + 1];
    for (int i = 0, count = 0; i < REF_FIELD_COUNT; i++) {
        const ref_field field = (REF_SLOT_COUNT + i) % REF_FIELD_COUNT; /* attributes first */
        const bool is_switch = ref_field_of(field)->role == REF_ROLE_FLAG;
        if (has_flag(field))
            table[count++] = (struct poptOption){.longName = cli_flag_name(field),
                                                 .argInfo = POPT_ARG_STRING |
                                                            (is_switch ? POPT_ARGFLAG_OPTIONAL : 0),
                                                 .val = (int)field + 1,
                                                 .descrip = ref_field_of(field)->meaning,
                                                 .argDescrip = placeholder(field)};
    }
    return table;
}

static double *make_room(field_flags *fields, ref_field field, size_t count) {
    double *values = allocate(count, sizeof *values);
    fields->given[field] = (constraint){.count = count, .values = values};
    return values;
}

static bool set_numbers(field_flags *fields, ref_field field, const char *text, message *error) {
    const char *suffix = strrchr(text, '.');
    if (!suffix || strcasecmp(suffix, ".npy") != 0)
        return cli_parse_list(text, ref_field_of(field)->role == REF_ROLE_MULTIPLIER,
                              &fields->given[field], error);
    /* The reader keeps its path, so a copy of that follows it in memory. */
    const size_t path_size = strlen(text) + 1;
    npy_reader *file = fields->files[field] = allocate(sizeof *file + path_size, 1);
    return npy_open(file, memcpy(file + 1, text, path_size), error);
}

bool cli_set_field(field_flags *fields, ref_field field, const char *text, message *error) {
    const ref_role role = ref_field_of(field)->role;
    message flag;
    message_set(&flag, "--%s", cli_flag_name(field));
    ref_type type = REF_NO_TYPE;
    ref_layout layout = REF_PER_TENSOR;
    ref_block_format format = REF_NO_FORMAT;
    if (role == REF_ROLE_TYPE && type_from_name(flag.text, text, &type, error))
        *make_room(fields, field, 1) = type;
    else if (role == REF_ROLE_LAYOUT && layout_from_name(text, &layout, error))
        *make_room(fields, field, 1) = layout;
    else if (role == REF_ROLE_FORMAT && format_from_name(flag.text, text, &format, error))
        *make_room(fields, field, 1) = format;
    else if (role == REF_ROLE_TYPE || role == REF_ROLE_LAYOUT || role == REF_ROLE_FORMAT)
        return false;
    else if (role != REF_ROLE_FLAG && role != REF_ROLE_NEGATED_FLAG)
        return set_numbers(fields, field, text, error) ||
               message_fail(error, "%s: %s", flag.text, error->text);
    else if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        *make_room(fields, field, 1) = strcasecmp(text, "true") == 0;
    else
        return message_fail(error, "%s: must be true or false", flag.text);
    return true;
}

/* ml_dtypes saves int4, uint4, E8M0 and most float8 types alike, as one raw byte. A zero point has
 * the type of its side; a scale is taken for E8M0, or for bf16 if it has two bytes. */
static bool choose_raw_format(const field_flags *fields, ref_field field, message *error) {
    npy_reader *file = fields->files[field];
    if (file->dtype.size == 1 && !holds_integers(field)) {
        file->raw = NPY_RAW_AS_E8M0;
        fprintf(stderr, "%s: its %s were read as E8M0; save float8 scales as float32\n", file->name,
                file->dtype.kind == 'V' ? "raw bytes" : "integers");
        return true;
    }
    const ref_type in = cli_type(fields, REF_IN), out = cli_type(fields, REF_OUT);
    const bool is_input = field == REF_ZERO_POINT && in && ref_bytes(in, 1) == 1;
    file->raw = NPY_RAW_AS_TYPE;
    file->raw_type = file->dtype.size > 1 ? REF_BF16 : is_input ? in : out ? out : REF_I8;
    const ref_type_info *side = ref_type_of(file->raw_type);
    if (file->dtype.size == 1 && side->bits > (side->is_integer ? 4 : 8))
        return message_fail(error,
                            "%s: holds raw bytes, where 0x0f is -1 in i4 but 15 in u4; "
                            "name the type with --in or --out",
                            file->name);
    npy_print_bits_note(stderr, file, file->raw_type);
    return true;
}

static bool load_file(field_flags *fields, ref_field field, message *error) {
    npy_reader *file = fields->files[field];
    if (file->count == 0)
        return message_fail(error, "%s: holds no values", file->name);
    /* Integers of the size of a named type that NumPy lacks are its bits, as they are for data. */
    const ref_type named = field == REF_SCALE ? cli_type(fields, REF_SCALE_TYPE) : REF_NO_TYPE;
    const bool holds_bits =
        file->dtype.kind == 'V' ||
        (npy_holds_narrow_integers(file) && named == (file->dtype.size == 1 ? REF_E8M0 : REF_BF16));
    if (holds_bits && !choose_raw_format(fields, field, error))
        return false;
    if (!holds_bits && ref_field_of(field)->role == REF_ROLE_SCALE &&
        npy_holds_narrow_integers(file))
        fprintf(stderr, "%s: its integers were read as values; save bits with .view('V%zu')\n",
                file->name, file->dtype.size);
    const size_t count = fields->streams_lists && ref_is_slot(field) ? 1 : file->count;
    return npy_read(file, REF_F64, make_room(fields, field, count), count, error);
}

bool cli_finish_field(field_flags *fields, ref_field field, message *error) {
    if (fields->files[field] && !load_file(fields, field, error))
        return false;
    const size_t count = fields->given[field].count;
    const double *values = fields->given[field].values;
    if (!is_list(field) && cli_list_length(fields, field) > 1)
        return message_fail(error, "takes one value, not %zu", cli_list_length(fields, field));
    for (size_t i = 0; i < count && holds_integers(field); i++)
        if (ref_round_to(REF_I32, values[i]) != values[i])
            return message_fail(error, "%.17g is not a value of i32", values[i]);
    /* 1,5 is also how much of the world writes 1.5. */
    const bool has_channels = fields->given[REF_AXIS].count || fields->given[REF_LAYOUT].count;
    if (count == 2 && !holds_integers(field) && !fields->files[field] && !has_channels &&
        values[0] == floor(values[0]) && values[1] == floor(values[1]))
        fprintf(stderr, "--%s was read as 2 values, %g and %g; a decimal point is written \".\"\n",
                cli_flag_name(field), values[0], values[1]);
    return true;
}
