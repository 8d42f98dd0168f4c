/* `identify` for the block ops, which answers for each format. */
#include "check/identify/formats.h"
#include "cli/judge.h"

static json_t *matches_of(candidates list) {
    json_t *names = json_array();
    for (const candidate *c = list.begin; c < list.end; c++)
        if (is_match(c))
            json_array_append_new(names, json_string(c->variant->dialect));
    return names;
}

/* The dialects that match in some format, and are wrong in none. */
static json_t *overall_matches(const block_identification *done) {
    const candidates all = candidates_of(done->options.op);
    for (const format_identity *at = done->formats; at < done->formats + REF_FORMAT_COUNT; at++) {
        for (ptrdiff_t i = 0; i < at->dialects.end - at->dialects.begin; i++) {
            all.begin[i].compared += at->dialects.begin[i].compared;
            all.begin[i].wrong += at->dialects.begin[i].wrong;
        }
    }
    json_t *names = matches_of(all);
    candidates_free(all);
    return names;
}

static int report(const invocation *given, const block_identification *done,
                  const case_options *within) {
    FILE *out = given->json ? stderr : stdout;
    json_t *matches = overall_matches(done), *formats = json_object();
    json_t *summary =
        json_pack("{s:o,s:[],s:[],s:o,s:I,s:I,s:I}", "matches", matches, "recipes", "runtimes",
                  "formats", formats, "cases", (json_int_t)done->answered, "skipped",
                  (json_int_t)done->skipped, "failed_calls", (json_int_t)done->failed_calls);
    print_names(out, "matches: ", matches);
    const format_identity *unmatched = NULL;
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++) {
        const format_identity *identity = &done->formats[format];
        if (!nearest_candidate(identity->dialects, identity->dialects))
            continue;
        json_t *names = matches_of(identity->dialects);
        json_object_set_new(formats, ref_block_format_of(format)->name, names);
        fprintf(out, "  %-12s", ref_block_format_of(format)->name);
        print_names(out, "", names);
        if (!unmatched && json_array_size(names) == 0)
            unmatched = identity;
    }
    fprintf(out, "%zu cases were answered, and %zu skipped.\n", done->answered, done->skipped);
    if (done->failed_calls)
        fprintf(out, "%zu calls failed. The first: %s\n", done->failed_calls,
                done->first_failure.text);
    if (unmatched)
        present_nearest(out, done->judged, unmatched->dialects,
                        nearest_candidate(unmatched->dialects, unmatched->dialects), *within,
                        summary);
    const int status = json_object_size(formats) == 0
                           ? cli_fail("next to nothing was compared: %s", done->last_skip.text)
                       : unmatched ? EXIT_MISMATCH
                                   : EXIT_AGREE;
    if (given->json && status != EXIT_BAD_INPUT)
        json_write_line(stdout, json_incref(summary));
    json_decref(summary);
    return status;
}

int identify_formats(const invocation *given, target *judged, const case_options *within) {
    block_identification asking = {.judged = judged,
                                   .cases = within->cases,
                                   .options = within->options,
                                   .random = {within->seed}};
    message error;
    const int status = identify_blocks(&asking, &error) ? report(given, &asking, within)
                                                        : cli_fail("%s", error.text);
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++)
        candidates_free(asking.formats[format].dialects);
    return status;
}
