#include "source/objects.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void unit_free(unit *self) {
    words_free(&self->command);
    free(self->object);
}

void relay_output(const program_run *run, message *error) {
    static const char *const marks[] = {"undefined reference", "multiple definition", "cannot find",
                                        "rror"};
    fputs(run->output, stderr);
    if (run->succeeded)
        return;
    const char *line = NULL;
    for (size_t i = 0; !line && i < sizeof marks / sizeof *marks; i++)
        line = strstr(run->output, marks[i]);
    line = line ? line : run->output;
    while (line > run->output && line[-1] != '\n')
        line--;
    message_set(error, "%.*s", (int)strcspn(line, "\n"), line);
}

static word_list command_with(const unit *self, const char *flags, const char *output) {
    word_list command = {0};
    words_extend(&command, &self->command);
    words_split(&command, flags);
    words_add(&command, "%s", self->source);
    words_add(&command, "-o");
    words_add(&command, "%s", output);
    return command;
}

/* A flag such as @FILE, --specs=FILE or -fprofile-use=FILE brings in more than its own text. */
static void append_named_file(FILE *out, const char *flag) {
    const char *equals = strchr(flag, '=');
    const char *path = *flag == '@' ? flag + 1 : equals ? equals + 1 : "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    for (int byte; (byte = getc(file)) != EOF;)
        putc(byte, out);
    fclose(file);
}

/* The folder counts because the object's debugging information holds it. */
static bool append_command(const unit *self, const char *path, message *error) {
    FILE *out = fopen(path, self->reuse == REUSE_BY_CONTENTS ? "ae" : "we");
    if (!out)
        return message_fail(error, "%s: %s", path, strerror(errno));
    char *folder = self->reuse == REUSE_BY_CONTENTS ? realpath(".", NULL) : NULL;
    fprintf(out, "\n%s\n%s\n%s\n", self->by->identity, folder ? folder : "", self->source);
    free(folder);
    for (size_t i = 0; i < self->command.count; i++) {
        fwrite(self->command.items[i], 1, strlen(self->command.items[i]) + 1, out);
        append_named_file(out, self->command.items[i]);
    }
    const bool is_written = !ferror(out);
    return (fclose(out) == 0 && is_written) || message_fail(error, "%s: %s", path, strerror(errno));
}

/* Gives each wanted unit the digest of all that its object depends on. Preprocessing, with the
 * macros kept, covers a header that has come to hide another, and what -march=native means here.
 * If it fails, the key stays empty, and compiling will tell why. */
static bool find_keys(const cache *store, const unit *units, const bool *wanted, size_t count,
                      digest *keys, message *error) {
    program_run *scans = allocate(count, sizeof *scans);
    word_list paths = {0}, hashed = {0};
    for (size_t i = 0; i < count; i++) {
        const char *path = words_add(&paths, "%s/%zu.i", store->scratch, i);
        if (wanted[i] && units[i].reuse == REUSE_BY_CONTENTS)
            scans[i].command = command_with(&units[i], "-E -dD", path);
    }
    programs_run(scans, count);
    size_t *owners = allocate(count, sizeof *owners);
    bool well = true;
    for (size_t i = 0; i < count; i++) {
        if (well && wanted[i] && units[i].reuse != REUSE_NEVER && scans[i].succeeded) {
            well = append_command(&units[i], paths.items[i], error);
            owners[hashed.count] = i;
            words_add(&hashed, "%s", paths.items[i]);
        }
        program_run_free(&scans[i]);
    }
    digest *digests = allocate(count, sizeof *digests);
    well = well && digest_files(&hashed, digests, error);
    for (size_t i = 0; well && i < hashed.count; i++)
        keys[owners[i]] = digests[i];
    free(digests);
    free(owners);
    words_free(&hashed);
    words_free(&paths);
    free(scans);
    return well;
}

static char *cached_path(const cache *store, const digest *key) {
    return format_text("%s/exactq-built-%s.o", store->shared, key->text);
}

/* A file may have been edited while it was compiled, so the keys are worked out again. */
static bool share_objects(const cache *store, unit *units, const bool *is_new, size_t count,
                          const digest *keys, message *error) {
    digest *again = allocate(count, sizeof *again);
    const bool well = find_keys(store, units, is_new, count, again, error);
    for (size_t i = 0; well && i < count; i++) {
        if (!*again[i].text || strcmp(again[i].text, keys[i].text) != 0)
            continue;
        char *path = cached_path(store, &keys[i]);
        const bool is_moved = rename(units[i].object, path) == 0;
        free(is_moved ? units[i].object : path);
        if (is_moved)
            units[i].object = path;
    }
    free(again);
    return well;
}

static bool compile_missing(const cache *store, unit *units, size_t count, const digest *keys,
                            bool *is_new, message *error) {
    program_run *runs = allocate(count, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        units[i].object = cached_path(store, &keys[i]);
        if (*keys[i].text && cache_holds(units[i].object))
            continue;
        free(units[i].object);
        units[i].object = format_text("%s/%s%zu.o", store->scratch,
                                      units[i].reuse == REUSE_BY_COMMAND ? "worker-" : "", i);
        runs[i].command = command_with(&units[i], "-c", units[i].object);
    }
    const bool well = programs_run(runs, count);
    for (size_t i = 0, failures = 0; i < count; i++) {
        is_new[i] = runs[i].command.count && runs[i].succeeded;
        /* The worker's sources all fail alike, for want of a C library. */
        if (!failures || units[i].reuse != REUSE_BY_COMMAND)
            relay_output(&runs[i], failures ? &(message){0} : error);
        if (!runs[i].succeeded) {
            failures++;
            free(units[i].object);
            units[i].object = NULL;
        }
        program_run_free(&runs[i]);
    }
    free(runs);
    return well;
}

bool units_compile(const cache *store, unit *units, size_t count, message *error) {
    digest *keys = allocate(count, sizeof *keys);
    bool *wanted = allocate(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[i] = true;
    bool well = find_keys(store, units, wanted, count, keys, error);
    if (well) {
        well = compile_missing(store, units, count, keys, wanted, error);
        well &= share_objects(store, units, wanted, count, keys, well ? error : &(message){0});
    }
    free(wanted);
    free(keys);
    return well;
}
