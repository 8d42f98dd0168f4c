/* The start of a .npy file: magic, version, length, and a Python dict literal. */
#ifndef ORACLE_NPY_HEADER_H
#define ORACLE_NPY_HEADER_H

#include "npy/npy.h"

#define NPY_MAGIC "\x93NUMPY"
enum { NPY_MAGIC_SIZE = 6 };

/* Sets the dtype, order, shape and count. The error does not name the file. */
bool npy_read_header(npy_reader *reader, message *error);

void npy_write_header(FILE *stream, npy_dtype dtype, size_t rank, const size_t *shape);

/* The dtype that a type is written as, in this host's byte order. */
npy_dtype npy_dtype_for(ref_type type);

/* The type that is written as `dtype` with no conversion, in either byte order; else i32. */
ref_type npy_type_for(npy_dtype dtype);

#endif
