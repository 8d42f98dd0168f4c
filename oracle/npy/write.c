#include "npy/npy.h"
#include "system/files.h"

#include <errno.h>
#include <string.h>

enum { BATCH = 4096, ALIGNMENT = 64 };

static bool fail(const npy_writer *writer, message *error) {
    return message_fail(error, "%s: %s", writer->name, strerror(errno));
}

static void write_header(FILE *stream, npy_dtype dtype, const ref_shape *shape) {
    message dict;
    message_set(&dict, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                dtype.size == 1 ? '|' : "<>"[dtype.big_endian], dtype.kind, dtype.size);
    for (size_t i = 0; i < shape->rank; i++)
        message_set(&dict, "%s%s%zu", dict.text, i > 0 ? ", " : "", shape->dims[i]);
    message_set(&dict, "%s%s), }", dict.text, shape->rank == 1 ? "," : "");
    const int preamble = NPY_MAGIC_SIZE + 4;
    const int size = ((preamble + (int)strlen(dict.text)) / ALIGNMENT + 1) * ALIGNMENT - preamble;
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, size % 256, size / 256, size - 1, dict.text);
}

bool npy_create(npy_writer *writer, const char *path, ref_type type, const ref_shape *shape,
                message *error) {
    *writer = (npy_writer){output_open(path, error), path, type};
    if (writer->stream)
        write_header(writer->stream, npy_dtype_for(type), shape);
    return writer->stream != NULL;
}

bool npy_write(npy_writer *writer, const void *tensor, size_t count, message *error) {
    const npy_dtype dtype = npy_dtype_for(writer->type);
    const ref_type stored = npy_type_for(dtype);
    if (stored == writer->type)
        return fwrite(tensor, dtype.size, count, writer->stream) == count || fail(writer, error);
    for (size_t done = 0; done < count; done += BATCH) {
        float widened[BATCH];
        const size_t batch = count - done < BATCH ? count - done : BATCH;
        for (size_t i = 0; i < batch; i++)
            ref_store(stored, widened, i, ref_load(writer->type, tensor, done + i));
        if (fwrite(widened, dtype.size, batch, writer->stream) != batch)
            return fail(writer, error);
    }
    return true;
}
