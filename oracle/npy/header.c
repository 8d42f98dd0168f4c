/* The start of a .npy file: magic, version, length, and a Python dict literal. */
#include "npy/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_SIZE = 10000 /* as in NumPy */ };

static const bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/* Steps over white space, and then over `token` if it comes next. */
static bool take(const char **text, const char *token) {
    *text += strspn(*text, " \t\r\n");
    const bool found = strncmp(*text, token, strlen(token)) == 0;
    *text += found ? strlen(token) : 0;
    return found;
}

typedef struct word {
    char text[32];
} word;

static bool take_string(const char **text, word *out) {
    const char *quote = take(text, "'") ? "'" : take(text, "\"") ? "\"" : NULL;
    const size_t length = quote ? strcspn(*text, quote) : sizeof out->text;
    if (length >= sizeof out->text)
        return false;
    *out = (word){0};
    memcpy(out->text, *text, length);
    *text += length;
    return take(text, quote);
}

static bool parse_dtype(const char **text, npy_dtype *dtype, message *error) {
    static const char *const known[] = {"f8", "f4", "f2", "i8", "i4", "i2", "i1",
                                        "u8", "u4", "u2", "u1", "V2", "V1", "f1"};
    word descr;
    if (take(text, "["))
        return message_fail(error, "it holds a structured array; save one field of it");
    if (!take_string(text, &descr))
        return false;
    const char order = descr.text[0];
    const char *name = descr.text + (order != '\0' && strchr("<>|=", order));
    if (name[0] == 'O')
        return message_fail(error, "it holds pickled Python objects; save an array of numbers");
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        if (strcmp(name, known[i]) == 0) {
            dtype->kind = name[0];
            dtype->size = (size_t)(name[1] - '0');
            dtype->big_endian = order == '>' || (order != '<' && host_is_big_endian);
            return true;
        }
    }
    return message_fail(error, "its dtype '%s' is not an integer, float16, float32 or float64",
                        descr.text);
}

static bool parse_shape(const char **text, ref_shape *shape, message *error) {
    if (!take(text, "("))
        return false;
    for (shape->rank = 0; !take(text, ")");) {
        if (!isdigit((unsigned char)**text))
            return false;
        if (shape->rank == REF_MAX_RANK)
            return message_fail(error, "shape: the rank is above %d", REF_MAX_RANK);
        char *end = NULL;
        shape->dims[shape->rank++] = strtoull(*text, &end, 10);
        *text = end;
        take(text, "L"); /* as Python 2 wrote it */
        if (!take(text, ","))
            return take(text, ")");
    }
    return true;
}

static bool parse_dict(const char *text, npy_reader *reader, message *error) {
    message_set(error, "its header is malformed");
    enum { DESCR = 1, ORDER = 2, SHAPE = 4 };
    unsigned seen = 0;
    if (!take(&text, "{"))
        return false;
    while (!take(&text, "}")) {
        word key;
        if (!take_string(&text, &key) || !take(&text, ":"))
            return false;
        bool valid = false;
        if (strcmp(key.text, "descr") == 0) {
            seen |= DESCR;
            valid = parse_dtype(&text, &reader->dtype, error);
        } else if (strcmp(key.text, "fortran_order") == 0) {
            seen |= ORDER;
            reader->fortran_order = take(&text, "True");
            valid = reader->fortran_order || take(&text, "False");
        } else if (strcmp(key.text, "shape") == 0) {
            seen |= SHAPE;
            valid = parse_shape(&text, &reader->shape, error);
        }
        if (!valid)
            return false;
        take(&text, ",");
    }
    return seen == (DESCR | ORDER | SHAPE);
}

static bool read_bytes(FILE *stream, void *bytes, size_t count, message *error) {
    return fread(bytes, 1, count, stream) == count ||
           message_fail(error, "%s", ferror(stream) ? strerror(errno) : "truncated in its header");
}

static bool read_magic(FILE *stream, message *error) {
    char magic[NPY_MAGIC_SIZE] = {0};
    const size_t size = fread(magic, 1, NPY_MAGIC_SIZE, stream);
    if (ferror(stream))
        return message_fail(error, "%s", strerror(errno));
    if (size == 0)
        return message_fail(error, "the file is empty");
    if (memcmp(magic, "PK", 2) == 0)
        return message_fail(error, "a zip archive such as .npz, not a .npy file; use numpy.save");
    if (magic[0] == '\x80')
        return message_fail(error, "a pickle, not a .npy file; use numpy.save");
    return memcmp(magic, NPY_MAGIC, size) == 0 || message_fail(error, "not a .npy file");
}

/* The reference's check of any call on this shape refuses a count that overflows. */
static bool count_elements(npy_reader *reader, message *error) {
    const ref_call call = {.op = REF_MIN_MAX,
                           .variant = ref_op_of(REF_MIN_MAX)->variants,
                           .in = REF_F32,
                           .shape = reader->shape};
    reader->count = ref_shape_size(&reader->shape);
    return call_check_attributes(&call, error);
}

bool npy_read_header(npy_reader *reader, message *error) {
    uint8_t version[2], length[4] = {0};
    if (!read_magic(reader->stream, error) || !read_bytes(reader->stream, version, 2, error))
        return false;
    if (version[0] < 1 || version[0] > 3)
        return message_fail(error, "format version %d.%d is not 1 to 3", version[0], version[1]);
    if (!read_bytes(reader->stream, length, version[0] == 1 ? 2 : 4, error))
        return false;
    const size_t size = length[0] | length[1] << 8 | length[2] << 16 | (size_t)length[3] << 24;
    if (size > MAX_HEADER_SIZE)
        return message_fail(error, "its header of %zu bytes is above the limit of %d", size,
                            MAX_HEADER_SIZE);
    char text[MAX_HEADER_SIZE + 1] = {0};
    return read_bytes(reader->stream, text, size, error) && parse_dict(text, reader, error) &&
           count_elements(reader, error);
}

npy_dtype npy_dtype_for(ref_type type) {
    const ref_type_info *info = ref_type_of(type);
    if (info->is_integer)
        return (npy_dtype){info->min < 0 ? 'i' : 'u', ref_bytes(type, 1), host_is_big_endian};
    const bool numpy_has_it = type == REF_F64 || type == REF_F16;
    return (npy_dtype){'f', numpy_has_it ? ref_bytes(type, 1) : 4, host_is_big_endian};
}

ref_type npy_type_for(npy_dtype dtype) {
    if (dtype.kind == 'f' && dtype.size == 1) /* ml_dtypes saves only this type so */
        return REF_F8E5M2;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++) {
        const npy_dtype written = npy_dtype_for(type);
        if (written.kind == dtype.kind && written.size == dtype.size &&
            (size_t)ref_type_of(type)->bits == 8 * dtype.size)
            return type;
    }
    return REF_I32;
}
