#include "npy/header.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH = 4096 };

static bool fail(npy_writer *writer, message *error) {
    message_set(error, "%s: %s", writer->name, strerror(errno));
    npy_discard(writer);
    return false;
}

/* The temporary file lies beside the real one, so that a rename replaces it in one step. */
static FILE *open_temporary(npy_writer *writer, const struct stat *old) {
    writer->path = old ? realpath(writer->name, NULL) : strdup(writer->name);
    if (!writer->path || (old && access(writer->path, W_OK) != 0))
        return NULL;
    char *name = NULL;
    if (asprintf(&name, "%s.%ld.part", writer->path, (long)getpid()) < 0)
        return NULL;
    FILE *stream = fopen(name, "wbxe");
    if (!stream) {
        free(name);
        return NULL;
    }
    writer->temporary = name;
    if (old)
        fchmod(fileno(stream), old->st_mode & ACCESSPERMS);
    return stream;
}

bool npy_create(npy_writer *writer, const char *path, ref_type type, size_t rank,
                const size_t *shape, message *error) {
    *writer = (npy_writer){.name = path, .type = type};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    /* A device or a pipe must not be replaced. */
    writer->stream = exists && !S_ISREG(old.st_mode) ? fopen(path, "wbe")
                                                     : open_temporary(writer, exists ? &old : NULL);
    if (!writer->stream)
        return fail(writer, error);
    npy_write_header(writer->stream, npy_dtype_for(type), rank, shape);
    return true;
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

bool npy_commit(npy_writer *writer, message *error) {
    if (fflush(writer->stream) != 0 || ferror(writer->stream))
        return fail(writer, error);
    if (writer->temporary &&
        (fsync(fileno(writer->stream)) != 0 || rename(writer->temporary, writer->path) != 0))
        return fail(writer, error);
    free(writer->temporary);
    writer->temporary = NULL;
    npy_discard(writer);
    return true;
}

void npy_discard(npy_writer *writer) {
    if (writer->stream)
        fclose(writer->stream);
    if (writer->temporary)
        unlink(writer->temporary);
    free(writer->temporary);
    free(writer->path);
    *writer = (npy_writer){0};
}

bool npy_save(const char *path, ref_type type, size_t rank, const size_t *shape, const void *tensor,
              message *error) {
    size_t count = 1;
    for (size_t i = 0; i < rank; i++)
        count *= shape[i];
    npy_writer writer;
    return npy_create(&writer, path, type, rank, shape, error) &&
           npy_write(&writer, tensor, count, error) && npy_commit(&writer, error);
}
