#include "check/save.h"

#include "system/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t fnv1a(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static bool holds_other_text(const char *path, const char *text) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    int byte = 0;
    while ((byte = fgetc(file)) != EOF && *text && byte == (unsigned char)*text)
        text++;
    fclose(file);
    return byte != EOF || *text;
}

static bool save_lines(const char *lines, ref_op op, const char *path, saved_case *saved,
                       message *error) {
    snprintf(saved->path, sizeof saved->path, "%s", path ? path : "");
    /* A person may have edited the file that an earlier run saved for the same finding. */
    for (uint64_t name = fnv1a(lines) >> 16; !path; name++) {
        snprintf(saved->path, sizeof saved->path, "exactq-%s-%012" PRIx64 ".jsonl", ref_op_name(op),
                 name);
        if (!holds_other_text(saved->path, lines))
            break;
    }
    return (!path && access(saved->path, F_OK) == 0) || file_append(saved->path, lines, error) ||
           message_fail(error, "cannot save the case to %s", error->text);
}

void print_target_settings(FILE *out) {
    static const char *const starts[] = {"EXACTQ_LAUNCHER_", "EXACTQ_EMULATOR_", "EXACTQ_WORKERS="};
    const char *before = "env ";
    for (char **entry = environ; *entry; entry++) {
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
            if (strncmp(*entry, starts[i], strlen(starts[i])) != 0)
                continue;
            fputs(before, out);
            print_shell_word(out, *entry);
            fputc(' ', out);
            before = "";
        }
    }
}

static char *replay_command(const char *path, const target *judged, const call_history *earlier) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    if (!judged->flag)
        print_target_settings(out);
    print_shell_word(out, program_invocation_name);
    fputs(path[0] == '-' ? " replay ./" : " replay ", out);
    print_shell_word(out, path);
    if (judged->built) {
        fprintf(out, " %s", judged->built->options);
    } else {
        fprintf(out, " %s ", judged->flag ? judged->flag : "--target");
        print_shell_word(out, judged->name);
    }
    const char *bits = getenv("EXACTQ_VECTOR_BITS");
    if (judged->vector_bits && bits && *bits) {
        fputs(" --vector-bits ", out);
        print_shell_word(out, bits);
    }
    const char *timeout = getenv("EXACTQ_TIMEOUT");
    if (timeout && *timeout) {
        fputs(" --timeout ", out);
        print_shell_word(out, timeout);
    }
    if (earlier->is_flaky)
        fputs(" --repeat 10000", out);
    else if (earlier->count)
        fputs(" --ways 1", out);
    close_text(out);
    return text;
}

json_t *trial_to_json(const trial *finding) {
    return case_to_json(&(test_case){.call = finding->call,
                                     .how = finding->how,
                                     .has_expect = true,
                                     .expect = finding->expected});
}

bool save_trial_after(const call_history *earlier, const trial *finding, const target *judged,
                      const char *path, saved_case *saved, message *error) {
    char *lines = NULL;
    size_t length = 0;
    FILE *out = open_text(&lines, &length);
    for (size_t i = 0; i < earlier->count; i++)
        json_write_line(out, case_to_json(&earlier->calls[i]));
    json_t *item = trial_to_json(finding);
    if (judged->built) {
        message note;
        message_set(&note, "found in %s%s", judged->name, judged->emulated ? " (emulated)" : "");
        json_object_set_new(item, "note", json_string(note.text));
    }
    json_write_line(out, item);
    close_text(out);
    /* Other cases before it would change the kernel's state, so a sequence gets its own file. */
    if (earlier->count && path && access(path, F_OK) == 0)
        path = NULL;
    const bool written = save_lines(lines, finding->call.op, path, saved, error);
    free(lines);
    saved->replay = written ? replay_command(saved->path, judged, earlier) : NULL;
    return written;
}
