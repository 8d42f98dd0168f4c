#include "npy/npy.h"
#include "system/files.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 4096, MAX_ELEMENT_SIZE = 8 };

static bool name_file(const npy_reader *reader, message *error) {
    return message_fail(error, "%s: %s", reader->name, error->text);
}

/* A pipe cannot say how long it is: there, a short read finds a truncation. */
static bool check_length(npy_reader *reader, message *error) {
    reader->data_start = ftello(reader->stream);
    if (reader->data_start < 0)
        return true;
    if (fseeko(reader->stream, 0, SEEK_END) != 0)
        return message_fail(error, "%s", strerror(errno));
    const size_t has = (size_t)(ftello(reader->stream) - reader->data_start);
    const size_t needs = reader->count * reader->dtype.size;
    if (has < needs)
        return message_fail(error, "truncated: its shape needs %zu bytes of data, but it has %zu",
                            needs, has);
    char after[NPY_MAGIC_SIZE];
    if (fseeko(reader->stream, reader->data_start + (off_t)needs, SEEK_SET) == 0 &&
        fread(after, sizeof after, 1, reader->stream) && !memcmp(after, NPY_MAGIC, sizeof after))
        return message_fail(error, "holds more than one array; save each to a file of its own");
    return fseeko(reader->stream, reader->data_start, SEEK_SET) == 0 ||
           message_fail(error, "%s", strerror(errno));
}

bool npy_open_stream(npy_reader *reader, FILE *stream, const char *name, message *error) {
    *reader = (npy_reader){.stream = stream, .name = name};
    return (npy_read_header(reader, error) && check_length(reader, error)) ||
           name_file(reader, error);
}

bool npy_open(npy_reader *reader, const char *path, message *error) {
    *reader = (npy_reader){0};
    if (!input_declare(path, error))
        return false;
    if (strcmp(path, "-") == 0)
        return npy_open_stream(reader, stdin, "<stdin>", error);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return message_fail(error, "%s: %s", path, strerror(errno));
    const bool opened = npy_open_stream(reader, stream, path, error);
    reader->owns_stream = true;
    if (!opened)
        npy_close(reader);
    return opened;
}

void npy_close(npy_reader *reader) {
    if (reader->owns_stream)
        fclose(reader->stream);
    free(reader->whole);
    *reader = (npy_reader){0};
}

bool npy_seek(npy_reader *reader, size_t position, message *error) {
    const off_t offset = reader->data_start + (off_t)(position * reader->dtype.size);
    reader->position = position;
    return reader->fortran_order || fseeko(reader->stream, offset, SEEK_SET) == 0 ||
           message_fail(error, "%s: must be read twice, so it cannot be a pipe", reader->name);
}

bool npy_rewind(npy_reader *reader, message *error) {
    reader->rounded = 0;
    return npy_seek(reader, 0, error);
}

bool npy_type(const npy_reader *reader, ref_type *type, message *error) {
    const ref_type stored = npy_type_for(reader->dtype);
    *type = stored == REF_I64 ? REF_I32 : stored;
    return reader->dtype.kind != 'V' ||
           message_fail(error, "%s: holds raw bytes, so their type must be given", reader->name);
}

static bool read_data(npy_reader *reader, void *bytes, size_t count, message *error) {
    return fread(bytes, reader->dtype.size, count, reader->stream) == count ||
           message_fail(error, "%s", ferror(reader->stream) ? strerror(errno) : "truncated");
}

static size_t fortran_index(const npy_reader *reader, size_t c_index) {
    size_t index = 0;
    for (size_t axis = reader->shape.rank; axis-- > 0;) {
        index = index * reader->shape.dims[axis] + c_index % reader->shape.dims[axis];
        c_index /= reader->shape.dims[axis];
    }
    return index;
}

/* The next elements in C order, each as it is stored. */
static bool fetch(npy_reader *reader, uint8_t *bytes, size_t count, message *error) {
    const size_t size = reader->dtype.size;
    if (!reader->fortran_order)
        return read_data(reader, bytes, count, error);
    if (!reader->whole) {
        reader->whole = allocate(reader->count, size);
        if (!read_data(reader, reader->whole, reader->count, error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * size, reader->whole + fortran_index(reader, reader->position + i) * size,
               size);
    return true;
}

static void reverse_each(uint8_t *bytes, size_t count, size_t size) {
    for (uint8_t *element = bytes; element < bytes + count * size; element += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const uint8_t byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
    }
}

static double stored_value(npy_dtype dtype, ref_type stored, const uint8_t *bytes, size_t index) {
    if (stored != REF_I32)
        return ref_load(stored, bytes, index);
    const uint64_t bits = ref_load_bits(dtype.size == 8 ? REF_F64 : REF_I32, bytes, index);
    if (dtype.kind == 'u')
        return (double)bits;
    return dtype.size == 8 ? (double)(int64_t)bits : (int32_t)bits;
}

static bool holds_bits_of(npy_dtype dtype, ref_type type) {
    const bool is_narrow_float = !ref_type_of(type)->is_integer && ref_type_of(type)->bits <= 16;
    return dtype.size == ref_bytes(type, 1) &&
           (dtype.kind == 'V' || (dtype.kind != 'f' && is_narrow_float));
}

/* A byte that stands for one 4-bit or 2-bit value has no other bit set, but for a sign's copies. */
static bool holds_one_value(ref_type type, uint8_t byte) {
    const ref_type_info *info = ref_type_of(type);
    return byte >> info->bits == 0 ||
           (info->is_integer && (int8_t)byte == ref_load(type, &byte, 0));
}

static bool convert(npy_reader *reader, double value, ref_type type, double *out) {
    const ref_type_info *info = ref_type_of(type);
    const bool inside = value >= info->min && value <= info->max;
    *out = value;
    if (info->is_integer)
        return inside && value == floor(value);
    /* The host's own conversion is the one that the frameworks use, and is quick. */
    if (type != REF_F64)
        *out = type == REF_F32 ? (float)value : ref_round_to(type, value);
    reader->rounded += *out != value && !(isnan(value) && isnan(*out));
    return inside || !isfinite(*out) || !isfinite(ref_round_to(type, INFINITY));
}

static bool load_bits(const npy_reader *reader, ref_type type, const uint8_t *bytes, size_t index,
                      double *value, message *error) {
    const uint8_t *element = bytes + index * reader->dtype.size;
    if (reader->raw == NPY_RAW_AS_E8M0) {
        *value = *element == 0xff ? NAN : ldexp(1, *element - 127);
        return true;
    }
    *value = ref_load(type, element, 0);
    return holds_one_value(type, *element) ||
           message_fail(error, "byte %zu is 0x%02x, which is not one %s; unpack it first",
                        reader->position + index, *element, ref_type_of(type)->name);
}

static ref_type type_of_bits(const npy_reader *reader, ref_type type) {
    return reader->raw == NPY_RAW_AS_TYPE ? reader->raw_type : type;
}

static bool is_read_as_bits(const npy_reader *reader, ref_type type) {
    return reader->raw == NPY_RAW_AS_E8M0 ||
           holds_bits_of(reader->dtype, type_of_bits(reader, type));
}

/* Whether the file's elements are those of the tensor, but for their byte order. */
static bool needs_no_conversion(const npy_reader *reader, ref_type type) {
    const npy_dtype dtype = reader->dtype;
    return (size_t)ref_type_of(type)->bits == 8 * dtype.size &&
           (is_read_as_bits(reader, type)
                ? type_of_bits(reader, type) == type
                : npy_type_for(dtype) == type && dtype.kind == npy_dtype_for(type).kind);
}

static bool store(npy_reader *reader, const uint8_t *bytes, size_t count, ref_type type,
                  void *tensor, size_t first, message *error) {
    const npy_dtype dtype = reader->dtype;
    const ref_type bits_type = type_of_bits(reader, type);
    const bool as_bits = is_read_as_bits(reader, type);
    const ref_type stored = as_bits ? bits_type : npy_type_for(dtype);
    if (dtype.kind == 'V' && !as_bits)
        return message_fail(error, "its raw elements of %zu bytes cannot be %s", dtype.size,
                            ref_type_of(bits_type)->name);
    for (size_t i = 0; i < count; i++) {
        /* A double would round a large uint64. */
        if (type == REF_I64 && dtype.kind == 'u' && dtype.size == 8 &&
            ref_load(type, bytes, i) >= 0) {
            ref_store_bits(type, tensor, first + i, ref_load_bits(type, bytes, i));
            continue;
        }
        double given = 0, value = 0;
        if (!as_bits)
            given = stored_value(dtype, stored, bytes, i);
        else if (!load_bits(reader, stored, bytes, i, &given, error))
            return false;
        if (!convert(reader, given, type, &value))
            return message_fail(error, "element %zu is %.17g, which is not a value of %s",
                                reader->position + i, given, ref_type_of(type)->name);
        ref_store(type, tensor, first + i, value);
    }
    return true;
}

bool npy_read(npy_reader *reader, ref_type type, void *tensor, size_t count, message *error) {
    if (count > reader->count - reader->position)
        return message_fail(error, "%s: has only %zu elements", reader->name, reader->count);
    const bool is_direct = needs_no_conversion(reader, type);
    for (size_t done = 0; done < count;) {
        uint8_t buffer[BATCH * MAX_ELEMENT_SIZE], *bytes = is_direct ? tensor : buffer;
        const size_t batch = is_direct || count - done < BATCH ? count - done : BATCH;
        if (!fetch(reader, bytes, batch, error))
            return name_file(reader, error);
        if (reader->dtype.big_endian != npy_dtype_for(type).big_endian)
            reverse_each(bytes, batch, reader->dtype.size);
        if (!is_direct && !store(reader, bytes, batch, type, tensor, done, error))
            return name_file(reader, error);
        reader->position += batch;
        done += batch;
    }
    return true;
}

bool npy_read_answers(npy_reader *reader, ref_type type, double *values, size_t count,
                      message *error) {
    reader->raw = NPY_RAW_AS_TYPE;
    reader->raw_type = type;
    if (!npy_read(reader, REF_F64, values, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (ref_type_of(type)->is_integer)
            values[i] += 0.0; /* rint gives -0, which is the integer 0 */
        else if (!isnan(values[i]) && ref_round_to(type, values[i]) != values[i])
            return message_fail(error,
                                "%s: holds values that are not of the output type, %s: element %zu "
                                "is %.17g, and rounding it could hide a difference",
                                reader->name, ref_type_of(type)->name, reader->position - count + i,
                                values[i]);
    }
    return true;
}

void npy_print_bits_note(FILE *out, const npy_reader *reader, ref_type type) {
    if (holds_bits_of(reader->dtype, type))
        fprintf(out, "%s: its %s were read as the bits of %s\n", reader->name,
                reader->dtype.kind == 'V' ? "raw bytes" : "integers", ref_type_of(type)->name);
}
