/* The run time of clang's --coverage on Linux, which Debian has only for the host. It adds a run's
 * counts to those in each .gcda file, under a lock. `llvm-cov gcov` reads the files. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MARK = 0x67636461, TAG_FUNCTION = 0x01000000, TAG_ARCS = 0x01a10000 };

/* The words of the file that is being written. They start as those of earlier runs. */
static struct {
    const char *path;
    int descriptor;
    uint32_t *words;
    size_t capacity, earlier, used;
} file;

/* The compiler calls these. */
void llvm_gcov_init(void (*write_out)(void), void (*reset)(void));
void llvm_gcda_start_file(const char *path, uint32_t version, uint32_t stamp);
void llvm_gcda_emit_function(uint32_t id, uint32_t checksum, uint32_t graph_checksum);
void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counters);
void llvm_gcda_summary_info(void);
void llvm_gcda_end_file(void);

static void reserve(size_t words) {
    if (words <= file.capacity)
        return;
    file.capacity = 2 * words;
    uint32_t *grown = reallocarray(file.words, file.capacity, sizeof *grown);
    if (!grown)
        abort();
    file.words = grown;
}

static void put(uint32_t word) {
    reserve(file.used + 1);
    file.words[file.used++] = word;
}

/* Counts from another build of the object are dropped. */
static void put_fixed(uint32_t word) {
    if (file.used < file.earlier && file.words[file.used] != word)
        file.earlier = 0;
    put(word);
}

void llvm_gcov_init(void (*write_out)(void), void (*reset)(void)) {
    (void)reset;
    if (atexit(write_out) != 0)
        abort();
}

void llvm_gcda_start_file(const char *path, uint32_t version, uint32_t stamp) {
    file.path = path;
    file.descriptor = open(path, O_RDWR | O_CREAT, 0666);
    file.earlier = file.used = 0;
    if (file.descriptor >= 0 && flock(file.descriptor, LOCK_EX) == 0) {
        const size_t bytes = (size_t)lseek(file.descriptor, 0, SEEK_END);
        reserve(bytes / sizeof *file.words + 1);
        if (pread(file.descriptor, file.words, bytes, 0) == (ssize_t)bytes)
            file.earlier = bytes / sizeof *file.words;
    }
    put_fixed(MARK);
    put_fixed(version);
    put_fixed(stamp);
}

void llvm_gcda_emit_function(uint32_t id, uint32_t checksum, uint32_t graph_checksum) {
    const uint32_t record[] = {TAG_FUNCTION, 3, id, checksum, graph_checksum};
    for (size_t i = 0; i < sizeof record / sizeof *record; i++)
        put_fixed(record[i]);
}

void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counters) {
    put_fixed(TAG_ARCS);
    put_fixed(2 * count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t sum = counters[i];
        if (file.used + 1 < file.earlier)
            sum += file.words[file.used] | (uint64_t)file.words[file.used + 1] << 32;
        put((uint32_t)sum);
        put((uint32_t)(sum >> 32));
    }
}

void llvm_gcda_summary_info(void) {}

void llvm_gcda_end_file(void) {
    put(0);
    put(0);
    const size_t bytes = file.used * sizeof *file.words;
    if (pwrite(file.descriptor, file.words, bytes, 0) != (ssize_t)bytes ||
        ftruncate(file.descriptor, (off_t)bytes) != 0)
        (void)fprintf(stderr, "exactq worker: cannot write %s\n", file.path);
    close(file.descriptor);
}
