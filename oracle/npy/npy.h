/* NumPy's .npy files, versions 1 to 3. Errors start with the file's name.
 *
 * A type that NumPy lacks is written one value an element: as int8 or uint8, or else as float32. */
#ifndef ORACLE_NPY_NPY_H
#define ORACLE_NPY_NPY_H

#include "case/call.h"

#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"
enum { NPY_MAGIC_SIZE = 6 };

/* How an element is stored. */
typedef struct npy_dtype {
    char kind; /* 'f', 'i' or 'u'; or 'V' for raw bytes */
    size_t size;
    bool big_endian;
} npy_dtype;

/* The dtype that a type is written as, in this host's byte order; and the type that is written as a
 * dtype with no conversion, in either byte order, or else i32. */
npy_dtype npy_dtype_for(ref_type type);
ref_type npy_type_for(npy_dtype dtype);

/* What raw bytes stand for. ml_dtypes saves its types so, and the file does not say which. */
typedef enum npy_raw { NPY_RAW_AS_READ, NPY_RAW_AS_TYPE, NPY_RAW_AS_E8M0 } npy_raw;

typedef struct npy_reader {
    FILE *stream;
    bool owns_stream;
    const char *name;
    npy_dtype dtype;
    npy_raw raw; /* by default, the bits of whichever type is read */
    ref_type raw_type;
    bool fortran_order;
    ref_shape shape;
    size_t count;
    size_t rounded; /* how many of the values read so far were changed by rounding */
    size_t position;
    off_t data_start;
    uint8_t *whole; /* the data of a file in Fortran order, which cannot be streamed */
} npy_reader;

/* These read the header, and check the length of a stream that can seek. The reader keeps `path`
 * or `name`, and closes only what it opened. After a failure there is nothing to close. The path
 * "-" is standard input. */
bool npy_open(npy_reader *reader, const char *path, message *error);
bool npy_open_stream(npy_reader *reader, FILE *stream, const char *name, message *error);
void npy_close(npy_reader *reader);

/* For npy_open_stream: sets the dtype, order, shape and count. The error does not name the file. */
bool npy_read_header(npy_reader *reader, message *error);

static inline bool npy_holds_narrow_integers(const npy_reader *reader) {
    return (reader->dtype.kind == 'i' || reader->dtype.kind == 'u') && reader->dtype.size <= 2;
}

/* The type that the file holds. int64 and the other wide integers count as i32. */
bool npy_type(const npy_reader *reader, ref_type *type, message *error);

/* Reads the next `count` elements, in C order, into a tensor of `type`. Values are rounded to a
 * float type, and must fit an integer type. Raw bytes, and integers of a narrow float type's own
 * size, are taken as its bits. */
bool npy_read(npy_reader *reader, ref_type type, void *tensor, size_t count, message *error);

/* Reads someone's results of `type` as they are given: 300 stays 300 for i8. Only values that a
 * float type would have to round are refused. */
bool npy_read_answers(npy_reader *reader, ref_type type, double *values, size_t count,
                      message *error);

/* Says so if reading the file as `type` takes its elements for bits. */
void npy_print_bits_note(FILE *out, const npy_reader *reader, ref_type type);

/* Goes to the element at `position`, in C order. Rewinding also forgets what was rounded. */
bool npy_seek(npy_reader *reader, size_t position, message *error);
bool npy_rewind(npy_reader *reader, message *error);

typedef struct npy_writer {
    FILE *stream;
    const char *name;
    ref_type type;
} npy_writer;

/* These write to a path that output_declare has passed. outputs_commit then ends the file. */
bool npy_create(npy_writer *writer, const char *path, ref_type type, const ref_shape *shape,
                message *error);
bool npy_write(npy_writer *writer, const void *tensor, size_t count, message *error);

#endif
