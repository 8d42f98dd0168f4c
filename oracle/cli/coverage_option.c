/* --coverage: what identifies the run, and the files that it writes. */
#include "cli/source_options.h"
#include "source/coverage.h"

#include <errno.h>
#include <exactq/exactq.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static coverage_report report;
static word_list paths; /* of the tracefile and the page */

void coverage_note(const char *label, const char *value) {
    words_add(&report.identity, "%s", label);
    words_add(&report.identity, "%s", value);
}

static void note_words(const char *label, const word_list *words) {
    char *text = words_quote(words);
    coverage_note(label, text);
    free(text);
}

bool coverage_begin(const char *folder, const char *command_name, const invocation *given,
                    message *error) {
    if (!make_folders(folder))
        return message_fail(error, "--coverage %s: %s", folder, strerror(errno));
    if (!output_declare("--coverage", words_add(&paths, "%s/coverage.info", folder), error) ||
        !output_declare("--coverage", words_add(&paths, "%s/index.html", folder), error))
        return false;
    word_list line = {0};
    words_add(&line, "exactq");
    words_add(&line, "%s", command_name);
    for (const char *const *word = given->words; *word; word++)
        words_add(&line, "%s", *word);
    note_words("Command", &line);
    words_free(&line);
    char started[32];
    (void)strftime(started, sizeof started, "%F %T UTC", gmtime(&(time_t){time(NULL)}));
    coverage_note("Started", started);
    coverage_note("exactq", exactq_version());
    struct utsname host;
    coverage_note("Host", uname(&host) == 0 ? host.machine : "unknown");
    return true;
}

static void note_emulator(const target_row *row) {
    program_run run = {0};
    words_add(&run.command, "%.*s", (int)strcspn(row->emulator, " "), row->emulator);
    words_add(&run.command, "--version");
    programs_run(&run, 1);
    message text;
    message_set(&text, "%s (%.*s)", row->emulator, (int)strcspn(run.output, "\n"), run.output);
    coverage_note("Emulated by", text.text);
    program_run_free(&run);
}

void coverage_watch(target *opened, const source_build *built) {
    census_watch(opened);
    if (report.title)
        return;
    report.title = opened->name;
    coverage_note("Target", built->request->target);
    if (opened->emulated && !opened->over_link)
        note_emulator(built->tools.row);
    else
        coverage_note("Emulated", opened->emulated ? "yes, by a command of your own" : "no");
    if (opened->vector_bits)
        coverage_note("Vector bits", opened->vector_bits);
    coverage_note("Compiler", built->tools.kernel.version);
    note_words("Compiled with", &built->flags);
}

static bool write_files(message *error) {
    word_list files = {0};
    for (size_t i = 0; i < report.counts.file_count; i++)
        words_add(&files, "%s", report.counts.files[i].path);
    report.digests = allocate(files.count, sizeof *report.digests);
    report.sent = census_so_far();
    FILE *lcov =
        digest_files(&files, report.digests, error) ? output_open(paths.items[0], error) : NULL;
    FILE *page = lcov ? output_open(paths.items[1], error) : NULL;
    if (page) {
        coverage_write_lcov(lcov, &report.counts);
        coverage_write_page(page, &report);
    }
    words_free(&files);
    free(report.digests);
    return page && outputs_commit(error);
}

/* The last run's evidence must not pass for that of a run that made none. */
static void blank_files(void) {
    message ignored;
    FILE *page =
        output_open(paths.items[0], &ignored) ? output_open(paths.items[1], &ignored) : NULL;
    if (page) {
        fputs("<!DOCTYPE html>\n<title>No coverage</title>\n<p>The last run gave no coverage.\n",
              page);
        outputs_commit(&ignored);
    }
}

int coverage_end(const invocation *given, const source_build *built, int status) {
    if (status != EXIT_AGREE && status != EXIT_MISMATCH) {
        blank_files();
        return status;
    }
    coverage_note("Verdict", status == EXIT_AGREE ? "passed, with exit status 0"
                                                  : "FAILED, with exit status 1");
    message error;
    const bool is_written = counts_read(&report.counts, built, &error) && write_files(&error);
    /* Standard output may hold the command's JSON by now, which must stay one object. */
    FILE *out = given->json ? stderr : stdout;
    (void)fflush(stdout);
    if (is_written) {
        coverage_print_summary(out, &report.counts);
        fprintf(out, "  written to      %s and coverage.info\n", paths.items[1]);
    } else {
        fprintf(stderr, "exactq: --coverage: %s\n", error.text);
        blank_files();
    }
    counts_free(&report.counts);
    return is_written || status == EXIT_MISMATCH ? status : EXIT_BAD_INPUT;
}
