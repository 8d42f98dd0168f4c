#include "engine/report.h"

#include "check/finding.h"
#include "check/save.h"
#include "check/shrink.h"
#include "engine/input.h"
#include "engine/target_list.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PRINTED_ELEMENTS = 32, DEFAULT_SHRINK_SECONDS = 10 };

static message with_suffix(const message *stem, const char *suffix) {
    message path;
    message_set(&path, "%s%s", stem->text, suffix);
    return path;
}

static void save(const message *stem, const char *suffix, const void *bytes, size_t size) {
    const message path = with_suffix(stem, suffix);
    FILE *file = fopen(path.text, "wb");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !written)
        fprintf(stderr, "cannot save %s: %s\n", path.text, strerror(errno));
}

/* Named after the input, so that no finding overwrites another. */
static message stem_of(const target *judged, ref_op op, const uint8_t *data, size_t size) {
    rng hash = {size};
    for (size_t i = 0; i < size; i++)
        hash.state = rng_next(&hash) ^ data[i];
    const char *folder = setting("EXACTQ_FUZZ_FINDINGS");
    if (folder)
        mkdir(folder, 0777);
    message stem;
    message_set(&stem, "%s/%s-%s-%08" PRIx32, folder ? folder : ".", ref_op_name(op), judged->name,
                (uint32_t)rng_next(&hash));
    return stem;
}

static void print_word(FILE *out, const char *before, const char *word) {
    fprintf(out, "%s'", before);
    for (; *word; word++)
        fputs(*word == '\'' ? "'\\''" : (char[]){*word, '\0'}, out);
    fputc('\'', out);
}

/* The harness repeats the call exactly. `exactq replay` tries modifiers of its own. */
static void print_replay_commands(FILE *out, const target *judged, const message *stem) {
    const char *const kept[] = {"EXACTQ_FUZZ_WORKER", "EXACTQ_FUZZ_DIALECT",
                                "EXACTQ_FUZZ_FINDINGS"};
    fputs("Replay:", out);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        if (!setting(kept[i]))
            continue;
        fprintf(out, " %s", kept[i]);
        print_word(out, "=", setting(kept[i]));
    }
    print_word(out, " EXACTQ_FUZZ_TARGET=", judged->name);
    print_word(out, " ", program_invocation_name);
    print_word(out, " ", with_suffix(stem, ".input").text);
    if (!setting("EXACTQ_FUZZ_WORKER"))
        print_word(out, "\nOr: exactq replay --ways 200 ", with_suffix(stem, ".jsonl").text);
    fputc('\n', out);
}

static char *case_line(const target *judged, const trial *finding) {
    message note;
    message_set(&note, "Found by fuzzing %s: %s", judged->name, finding_kind(finding));
    json_t *object = case_to_json(&(test_case){
        .call = finding->call, .has_expect = true, .expect = finding->expected, .note = note.text});
    char *line = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&line, &size);
    json_write_line(out, object);
    fclose(out);
    return line;
}

message report_finding(target *judged, const generator_options *options, trial *finding) {
    const char *limit = setting("EXACTQ_FUZZ_SHRINK_SECONDS");
    const double seconds = limit ? strtod(limit, NULL) : DEFAULT_SHRINK_SECONDS;
    if (seconds > 0)
        shrink(judged, options, finding, seconds);
    const ref_call *call = &finding->call;

    static uint8_t data[INPUT_MAX_BYTES];
    size_t size = input_encode(&(fuzz_input){*call, finding->how}, data, sizeof data);
    const message stem = stem_of(judged, call->op, data, size);
    save(&stem, ".input", data, size);
    char *line = case_line(judged, finding);
    save(&stem, ".jsonl", line, strlen(line));

    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "\nFINDING: %s from %s on target %s (%s)\n", finding_kind(finding),
            ref_op_name(call->op), judged->name, judged->emulated ? "emulated" : "native");
    finding_explain(out, judged, options, finding);
    if (ref_element_count(call) <= PRINTED_ELEMENTS)
        fprintf(out, "Case: %s", line);
    fprintf(out, "Saved case: %s.jsonl\n", stem.text);
    print_replay_commands(out, judged, &stem);
    fclose(out);
    fputs(text, stderr);
    save(&stem, ".txt", text, size);
    free(text);
    free(line);
    return stem;
}
