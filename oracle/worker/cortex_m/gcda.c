/* The run time of gcc's --coverage on bare metal, which writes .gcda files through semihosting.
 *
 * A run appends its records, and gcov sums all that it finds for a function. Semihosting has no
 * locks, so of two runs that write one file in the same instant, one may lose its counts. */
#include <semihost.h>
#include <stdlib.h>
#include <string.h>

/* The mark, the version, the stamp and the checksum; and the word that ends a file. */
enum { HEADER_BYTES = 16, END_BYTES = 4 };

typedef struct object {
    const void *counters;
    struct object *next;
} object;

typedef struct gcda_file {
    const char *path;
    uint8_t *bytes; /* NULL while it is only measured */
    size_t length;
} gcda_file;

static object *objects;

/* Each object calls the first as the program starts, and the second as it ends. libgcov has the
 * third. The labels give their reserved names. */
void on_object(const void *counters) __asm__("__gcov_init");
void on_end(void) __asm__("__gcov_exit");
void encode(const void *counters, void (*path)(const char *, void *),
            void (*data)(const void *, unsigned, void *), void *(*allocate)(unsigned, void *),
            void *context) __asm__("__gcov_info_to_gcda");

void on_object(const void *counters) {
    object *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (object){counters, objects};
    objects = added;
}

static void take_path(const char *path, void *context) {
    ((gcda_file *)context)->path = path;
}

static void take_data(const void *bytes, unsigned count, void *context) {
    gcda_file *file = context;
    if (file->bytes)
        memcpy(file->bytes + file->length, bytes, count);
    file->length += count;
}

static void save(const gcda_file *file) {
    const int handle = sys_semihost_open(file->path, SH_OPEN_A_B);
    /* qemu 7.2 opens such a file at its start. */
    const size_t earlier = handle < 0 ? 0 : sys_semihost_flen(handle);
    const size_t first = earlier ? HEADER_BYTES : 0;
    if (handle < 0 || sys_semihost_seek(handle, earlier) ||
        sys_semihost_write(handle, file->bytes + first, file->length - first - END_BYTES))
        (void)fprintf(stderr, "exactq worker: cannot write %s\n", file->path);
    sys_semihost_close(handle);
}

void on_end(void) {
    for (; objects; objects = objects->next) {
        gcda_file file = {0};
        encode(objects->counters, take_path, take_data, NULL, &file);
        file = (gcda_file){.bytes = malloc(file.length)};
        if (!file.bytes)
            abort();
        encode(objects->counters, take_path, take_data, NULL, &file);
        save(&file);
        free(file.bytes);
    }
}
