#include "check/diagnosis.h"
#include "check/finding.h"
#include "check/save.h"
#include "engine/compare.h"
#include "engine/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static uint8_t encoded[INPUT_MAX_BYTES];

/* Named after the input, so that no finding overwrites another. */
static message stem_of(const target *judged, const trial *finding) {
    const size_t size = input_encode(&finding->call, finding->how, encoded, sizeof encoded);
    rng hash = {size};
    for (size_t i = 0; i < size; i++)
        hash.state = rng_next(&hash) ^ encoded[i];
    const char *folder = setting("EXACTQ_FUZZ_FINDINGS");
    if (folder)
        mkdir(folder, 0777);
    message stem;
    message_set(&stem, "%s/%s-%s-%08" PRIx32, folder ? folder : ".", ref_op_name(finding->call.op),
                judged->name, (uint32_t)rng_next(&hash));
    return stem;
}

/* It is the harness that replays, since only its build has the sanitizers that a finding may need.
 */
static void print_replay_command(FILE *out, const target *judged, const message *stem,
                                 const call_history *earlier) {
    fputs("Replay: ", out);
    if (setting("EXACTQ_FUZZ_REBUILD"))
        fprintf(out, "%s && ", setting("EXACTQ_FUZZ_REBUILD"));
    const char *const kept[] = {"EXACTQ_FUZZ_WORKER", "EXACTQ_FUZZ_DIALECT", "EXACTQ_FUZZ_FINDINGS",
                                "EXACTQ_TIMEOUT", "EXACTQ_VECTOR_BITS"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        if (setting(kept[i])) {
            fprintf(out, "%s=", kept[i]);
            print_shell_word(out, setting(kept[i]));
            fputc(' ', out);
        }
    }
    fprintf(out, "EXACTQ_FUZZ_TARGET=%s ", judged->name);
    print_target_settings(out);
    print_shell_word(out, program_invocation_name);
    fputs(earlier->is_flaky ? " -runs=10000 " : " ", out);
    if (earlier->count) {
        print_shell_word(out, with_suffix(stem, ".earlier/").text);
        fputs("* ", out);
    }
    print_shell_word(out, with_suffix(stem, ".input").text);
    fputc('\n', out);
}

message report_finding(target *judged, const generator_options *options, trial *finding,
                       call_history *earlier) {
    const char *limit = setting("EXACTQ_FUZZ_SHRINK_SECONDS");
    const double seconds = limit ? strtod(limit, NULL) : DEFAULT_SHRINK_SECONDS;
    message causes;
    isolate_and_diagnose(earlier, judged, options, finding, seconds, &causes);
    const ref_call *call = &finding->call;

    const message stem = stem_of(judged, finding);
    save(&stem, ".input", encoded, input_encode(call, finding->how, encoded, sizeof encoded));
    for (size_t i = 0; i < earlier->count; i++) {
        const test_case *item = &earlier->calls[i];
        message name;
        message_set(&name, ".earlier/%04zu", i);
        mkdir(with_suffix(&stem, ".earlier").text, 0777);
        save(&stem, name.text, encoded,
             input_encode(&item->call, item->how, encoded, sizeof encoded));
    }
    const message path = with_suffix(&stem, ".jsonl");
    saved_case saved = {0};
    message error;
    if (access(path.text, F_OK) != 0 &&
        !save_trial_after(earlier, finding, judged, path.text, &saved, &error))
        fprintf(stderr, "%s\n", error.text);
    free(saved.replay);

    size_t size = 0;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "\nFINDING: %s from %s on target %s (%s)\n", finding_kind(finding),
            ref_op_name(call->op), judged->name, judged->emulated ? "emulated" : "native");
    finding_explain(out, judged, options, finding, earlier, &causes);
    if (ref_element_count(call) <= PRINTED_ELEMENTS) {
        fputs("Case: ", out);
        json_write_line(out, trial_to_json(finding));
    }
    fprintf(out, "Saved case: %s.jsonl\n", stem.text);
    print_replay_command(out, judged, &stem, earlier);
    fclose(out);
    fputs(text, stderr);
    save(&stem, ".txt", text, size);
    free(text);
    return stem;
}
