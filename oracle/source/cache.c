#include "source/cache.h"

#include "source/worker_files.h"
#include "system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600, MONTH = 30 * 24 * HOUR, OPEN_FOLDERS = 8 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_if_unused(const char *path, double seconds) {
    const int file = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    if (fstat(file, &status) == 0 && difftime(time(NULL), status.st_mtime) > seconds &&
        flock(file, LOCK_EX | LOCK_NB) == 0)
        remove_tree(path);
    close(file);
}

/* Removes what matches the pattern in the folder, if nothing has used it for that long. */
static void prune(const char *folder, const char *pattern, double seconds) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char *path = format_text("%s/%s", folder, entry->d_name);
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            remove_if_unused(path, seconds);
        free(path);
    }
    closedir(entries);
}

bool cache_holds(const char *path) {
    return utimensat(AT_FDCWD, path, NULL, 0) == 0 || access(path, R_OK) == 0;
}

static char *make_scratch(const char *parent) {
    char *folder = make_folders(parent) ? realpath(parent, NULL) : NULL;
    char *path = folder ? format_text("%s/exactq-run-XXXXXX", folder) : NULL;
    free(folder);
    if (path && mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool choose_folders(cache *self, message *error) {
    const char *chosen = setting("EXACTQ_CACHE");
    const char *caches = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    char *usual = caches ? format_text("%s/exactq", caches)
                  : home ? format_text("%s/.cache/exactq", home)
                         : NULL;
    if (chosen || usual)
        self->scratch = make_scratch(chosen ? chosen : usual);
    free(usual);
    if (self->scratch) {
        self->shared = copy_text(self->scratch);
        *strrchr(self->shared, '/') = '\0';
        return true;
    }
    if (chosen)
        return message_fail(error, "EXACTQ_CACHE: %s: %s", chosen, strerror(errno));
    const char *temporary = setting("TMPDIR") ? setting("TMPDIR") : P_tmpdir;
    self->scratch = make_scratch(temporary);
    if (!self->scratch)
        return message_fail(error, "no folder to build in: %s: %s", temporary, strerror(errno));
    self->shared = copy_text(self->scratch);
    return true;
}

static bool unpack(const cache *self, const worker_file *carried, message *error) {
    char *path = format_text("%s/%s", self->worker, carried->name);
    char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
    char *part = format_text("%s/unpacked", self->scratch);
    bool is_there = cache_holds(path);
    FILE *file = is_there || !make_folders(folder) ? NULL : fopen(part, "we");
    if (file) {
        const bool is_written = fputs(carried->text, file) >= 0;
        is_there = fclose(file) == 0 && is_written && rename(part, path) == 0;
    }
    if (!is_there)
        message_set(error, "%s: %s", path, strerror(errno));
    free(part);
    free(folder);
    free(path);
    return is_there;
}

bool cache_open(cache *self, message *error) {
    *self = (cache){0};
    if (!choose_folders(self, error))
        return false;
    self->lock = open(self->scratch, O_RDONLY | O_CLOEXEC);
    flock(self->lock, LOCK_EX);
    self->worker = format_text("%s/exactq-built-%.16s", self->shared, worker_files_digest);
    (void)cache_holds(self->worker);
    prune(self->shared, "exactq-run-??????", HOUR);
    prune(self->shared, "exactq-built-*", MONTH);
    for (const worker_file *carried = worker_files; carried->name; carried++)
        if (!unpack(self, carried, error))
            return false;
    return true;
}

void cache_close(cache *self) {
    if (self->scratch) {
        remove_tree(self->scratch);
        close(self->lock);
    }
    free(self->shared);
    free(self->worker);
    free(self->scratch);
    *self = (cache){0};
}

bool digest_files(const word_list *paths, digest *digests, message *error) {
    if (paths->count == 0)
        return true;
    program_run sums = {0};
    words_split(&sums.command, "sha256sum --");
    words_extend(&sums.command, paths);
    const bool succeeded =
        programs_run(&sums, 1) ||
        message_fail(error, "%.*s", (int)strcspn(sums.output, "\n"), sums.output);
    const char *line = sums.output;
    for (size_t i = 0; succeeded && i < paths->count; i++) {
        line += strspn(line, "\n\\"); /* a backslash marks a name that has escapes */
        (void)snprintf(digests[i].text, sizeof digests[i].text, "%.64s", line);
        line += strcspn(line, "\n");
    }
    program_run_free(&sums);
    return succeeded;
}
