/* The parts of `check` and `identify`: their options, and how they show what they found. */
#ifndef ORACLE_CLI_JUDGE_H
#define ORACLE_CLI_JUDGE_H

#include "check/history.h"
#include "check/identify/identify.h"
#include "cli/cli.h"

typedef struct case_options {
    generator_options options; /* inside the domain */
    size_t cases;
    uint64_t seed;
    double shrink_seconds;
} case_options;

extern struct poptOption case_option_table[];

/* Opens the target, and narrows what it supports by the flags. NULL, with the cause, if not. The
 * caller has set the op and the variant in `out->options`. */
target *open_with_case_options(const invocation *given, case_options *out, message *error);

/* Shrinks and explains a finding, and returns its keys for --json: `case`, with the right
 * `expect`, and `got`. Without `earlier` it looks for no cause. */
json_t *present_finding(FILE *out, target *judged, const case_options *within, trial *finding,
                        call_history *earlier);

/* The scores of a list, and the finding on which the nearest of them was wrong. It adds `nearest`,
 * `case` and `got` to the summary. */
void present_nearest(FILE *out, target *judged, candidates list, const candidate *nearest,
                     case_options within, json_t *summary);

/* A line: `before`, then the names in the array, or "none". */
void print_names(FILE *out, const char *before, const json_t *names);

/* Prints the dialects and recipes that match, and returns the keys `matches` and `recipes`. */
json_t *present_matches(FILE *out, const invocation *given, ref_op op, candidates list);

/* How often each named dialect that was compared is wrong. */
void print_scores(FILE *out, candidates list);

/* Identifies a target of a block op, format by format, and returns the exit status. */
int identify_formats(const invocation *given, target *judged, const case_options *within);

/* For a device that is reached by hand: one writes a probe tensor, whose `shape` is a list such as
 * "1,64" or NULL, and one judges tensor files. Each returns the exit status. */
int write_probe(const invocation *given, ref_op op, const char *path, const char *shape);
int identify_files(const invocation *given, ref_op op, const char *x_path, const char *y_path);

#endif
