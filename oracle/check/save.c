#include "check/save.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static uint64_t fnv1a(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

/* A file that a person edited may lack its last newline. */
static bool lacks_last_newline(FILE *file) {
    const bool lacks = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
    fseek(file, 0, SEEK_END);
    return lacks;
}

bool save_case(const json_t *item, const char *path, saved_case *saved, message *error) {
    char *line = json_dumps(item, JSON_COMPACT);
    if (!line)
        return message_fail(error, "out of memory");
    if (path)
        snprintf(saved->path, sizeof saved->path, "%s", path);
    else
        snprintf(saved->path, sizeof saved->path, "exactq-%s-%012" PRIx64 ".jsonl",
                 json_string_value(json_object_get(item, "op")), fnv1a(line) >> 16);
    FILE *file = fopen(path ? path : saved->path, path ? "a+" : "w+");
    bool written = file && fprintf(file, "%s%s\n", lacks_last_newline(file) ? "\n" : "", line) > 0;
    written &= file && fclose(file) == 0;
    if (!written)
        message_set(error, "cannot save the case to %s: %s", saved->path, strerror(errno));
    free(line);
    return written;
}

static void print_shell_word(FILE *out, const char *word) {
    bool is_plain = *word != '\0';
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || strchr("+,-./:_", *c);
    if (is_plain) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", out);
        else
            fputc(*c, out);
    }
    fputc('\'', out);
}

void print_replay_command(FILE *out, const saved_case *saved, const char *flag, const char *value) {
    print_shell_word(out, program_invocation_name);
    fputs(saved->path[0] == '-' ? " replay ./" : " replay ", out);
    print_shell_word(out, saved->path);
    fprintf(out, " %s ", flag);
    print_shell_word(out, value);
    fputc('\n', out);
}
