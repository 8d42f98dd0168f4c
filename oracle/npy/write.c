#include "files/files.h"
#include "npy/header.h"

#include <errno.h>
#include <string.h>

enum { BATCH = 4096 };

static bool fail(const npy_writer *writer, message *error) {
    return message_fail(error, "%s: %s", writer->name, strerror(errno));
}

bool npy_create(npy_writer *writer, const char *path, ref_type type, size_t rank,
                const size_t *shape, message *error) {
    *writer = (npy_writer){output_open(path, error), path, type};
    if (writer->stream)
        npy_write_header(writer->stream, npy_dtype_for(type), rank, shape);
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
