#include "case/lines.h"
#include "check/case_source.h"
#include "check/explain.h"
#include "cli/source_options.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_EXPLAINED = 10, MOST_SKIPS_PER_ANSWER = 4, ALL_KINDS = REF_OP_COUNT * KIND_COUNT };

/* After a case's own way come these, which use every modifier, and then random ones. */
static const modifiers other_ways[] = {
    {.guard_before = true,
     .splits = {0x4000, 0x8000, 0xe000},
     .rounding = 1,
     .flush_to_zero = true},
    {.in_place = true, .one_call = true, .rounding = 2, .traps = true, .sticky_flags = true},
    {.x_offset = 5,
     .y_offset = 9,
     .x_row_padding = 8,
     .y_row_padding = 8,
     .in_place = true,
     .splits = {0x8000},
     .reverse_ranges = true,
     .rounding = 3},
};
enum { FIXED_WAYS = 1 + sizeof other_ways / sizeof *other_ways };

static int ways = FIXED_WAYS, repeat = 1;
static char *timeout;
static const char differs[] = "differs from the reference";

/* One row of the closing table. The first holds the reference to `expect`. */
typedef struct row {
    target_listing listing;
    target *runner; /* NULL for the first, and for one that cannot run */
    size_t passed, failed, skipped;
} row;

typedef struct replay {
    row *rows;
    size_t row_count;
    bool target_is_named;
    message lack;                   /* the last thing that libexactq had no kernels for */
    size_t passed, failed, skipped; /* cases */
    case_counts kinds[ALL_KINDS];   /* of those that a named target was sent */
    size_t findings;
    FILE *out;
    const line_reader *place;
    message error;
} replay;

/* Starts the report of a finding, unless there have been too many to read. */
static bool report(replay *state, const test_case *item, const char *who, const char *what) {
    if (state->findings++ >= MAX_EXPLAINED)
        return false;
    fprintf(state->out, "%s:%zu: %s: %s\n", state->place->name, state->place->number, who, what);
    if (item->note)
        fprintf(state->out, "note: %s\n", item->note);
    if (!ref_call_in_domain(&item->call))
        fputs("This case leaves the domain in which the upstream promises a result.\n", state->out);
    return true;
}

static bool agrees(replay *state, const test_case *item, const char *who, const char *what,
                   const ref_result *right, const ref_result *given, bool third_party) {
    if (result_judge(&item->call, right, given, third_party).count == 0)
        return true;
    if (report(state, item, who, what)) {
        explain_difference(state->out, &item->call, right, given, third_party);
        fputc('\n', state->out);
    }
    return false;
}

static modifiers way_of_calling(const test_case *item, int way) {
    if (way >= FIXED_WAYS)
        return generate_modifiers(&(rng){(uint64_t)way});
    return way == 0 ? item->how : other_ways[way - 1];
}

/* Gives OUTCOME_FAILED for any wrong answer. */
static outcome try_way(replay *state, target *runner, const test_case *item,
                       const ref_result *right, int way) {
    const modifiers how = way_of_calling(item, way);
    ref_result given = result_allocate(&item->call);
    message why = {0};
    outcome ending = target_run(runner, &item->call, &how, &given, &why);
    if (ending == OUTCOME_ANSWERED) {
        message what;
        message_set(&what, "%s%s%s%s", differs, way > 0 ? " when called another way" : "",
                    *why.text ? ". By vector length, " : "", why.text);
        if (!agrees(state, item, runner->name, what.text, right, &given, runner->third_party))
            ending = OUTCOME_FAILED;
    } else if (ending == OUTCOME_BROKEN) {
        message_set(&state->error, "%s: %s", runner->name, why.text);
    } else if (ending != OUTCOME_SKIPPED) {
        report(state, item, runner->name, why.text);
        ending = OUTCOME_FAILED;
    }
    result_free(&given);
    return ending;
}

static outcome judge_expect(replay *state, const test_case *item, const ref_result *right) {
    if (item->expect_flaw)
        report(state, item, "expect", item->expect_flaw);
    else if (!item->has_expect)
        return OUTCOME_SKIPPED;
    else if (agrees(state, item, "expect", differs, right, &item->expect, false))
        return OUTCOME_ANSWERED;
    return OUTCOME_FAILED;
}

static outcome judge_target(replay *state, target *runner, const test_case *item,
                            const ref_result *right) {
    if (!target_has_kernels_for(runner, &item->call, &state->lack))
        return OUTCOME_SKIPPED;
    const int count = runner->ignores_how ? 1 : ways;
    outcome ending = try_way(state, runner, item, right, 0);
    for (int64_t i = 1; i < (int64_t)count * repeat && ending == OUTCOME_ANSWERED; i++) {
        ending = try_way(state, runner, item, right, (int)(i % count));
        /* An adapter may skip a way of calling, such as in place, that it cannot rule out. */
        ending = ending == OUTCOME_SKIPPED ? OUTCOME_ANSWERED : ending;
    }
    return ending;
}

static bool replay_case(replay *state, const test_case *item) {
    ref_result right = result_of(&item->call);
    bool compared = false, failed = false, broken = false;
    for (size_t i = 0; i < state->row_count && !broken; i++) {
        row *entry = &state->rows[i];
        const outcome ending = i == 0          ? judge_expect(state, item, &right)
                               : entry->runner ? judge_target(state, entry->runner, item, &right)
                                               : OUTCOME_SKIPPED;
        entry->passed += ending == OUTCOME_ANSWERED;
        entry->failed += ending == OUTCOME_FAILED;
        entry->skipped += ending == OUTCOME_SKIPPED;
        /* With one target named, a case that it skips has not passed. */
        compared = ending == OUTCOME_ANSWERED || (compared && state->row_count > 2);
        failed |= ending == OUTCOME_FAILED;
        broken = ending == OUTCOME_BROKEN;
    }
    state->failed += failed;
    state->passed += !failed && compared;
    state->skipped += !failed && !compared;
    const target *named = state->row_count == 2 ? state->rows[1].runner : NULL;
    if (named && !target_skips(named, &item->call, &(message){0})) {
        case_counts *counts =
            &state->kinds[(size_t)item->call.op * KIND_COUNT + kind_of(&item->call)];
        ++*(failed || compared ? &counts->judged : &counts->skipped);
    }
    result_free(&right);
    return !broken;
}

static bool replay_file(replay *state, const char *path) {
    line_reader reader;
    if (!lines_open(&reader, path, &state->error))
        return false;
    state->place = &reader;
    line_status line = LINE_READ;
    while (line == LINE_READ) {
        test_case item;
        line = lines_next_case(&reader, &item, &state->error);
        if (line == LINE_READ && !replay_case(state, &item))
            line = LINE_FAILED;
        case_free(&item);
    }
    state->place = NULL;
    lines_close(&reader);
    return line == LINE_END;
}

static bool open_named_target(replay *state, const invocation *given) {
    if (given->target && strcasecmp(given->target, "reference") == 0)
        return true;
    target *runner = cli_open_target(given, &state->error);
    if (runner)
        state->rows[state->row_count++] = (row){
            .listing = {.name = runner->name, .emulated = runner->emulated, .available = true},
            .runner = runner};
    return runner != NULL;
}

static bool open_every_isa(replay *state) {
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        if (!listing.is_isa)
            continue;
        if (!listing.available && target_is_required(&listing))
            return message_fail(&state->error, "%s is required, but cannot run: %s", listing.name,
                                listing.why_not.text);
        row *entry = &state->rows[state->row_count++];
        entry->listing = listing;
        entry->runner = listing.available ? target_open(listing.name, &state->error) : NULL;
        if (listing.available && !entry->runner)
            return false;
    }
    return true;
}

static void print_table(const replay *state) {
    if (state->findings > MAX_EXPLAINED)
        printf("%zu more findings are not shown.\n\n", state->findings - MAX_EXPLAINED);
    printf("%8s%8s%9s  %s\n", "passed", "failed", "skipped", "target");
    for (size_t i = 0; i < state->row_count; i++) {
        const row *entry = &state->rows[i];
        const target_listing *listing = &entry->listing;
        if (listing->available)
            printf("%8zu%8zu%9zu  %s%s\n", entry->passed, entry->failed, entry->skipped,
                   listing->name, listing->emulated ? " (emulated)" : "");
        else
            printf("%25s  %s: %s\n", listing->cpu_lacks_it ? "not run" : "skipped", listing->name,
                   listing->why_not.text);
    }
    printf("Cases: %zu passed, %zu failed, %zu skipped.\n", state->passed, state->failed,
           state->skipped);
}

static json_t *counts_to_json(size_t passed, size_t failed, size_t skipped) {
    return json_pack("{s:I, s:I, s:I}", "passed", (json_int_t)passed, "failed", (json_int_t)failed,
                     "skipped", (json_int_t)skipped);
}

static void print_json(const replay *state) {
    json_t *rows = json_array();
    for (size_t i = 0; i < state->row_count; i++) {
        const row *entry = &state->rows[i];
        json_t *object =
            json_pack("{s:o, s:b, s:b}", "name", cli_json_text(entry->listing.name), "emulated",
                      entry->listing.emulated, "available", entry->listing.available);
        json_object_update_new(object,
                               counts_to_json(entry->passed, entry->failed, entry->skipped));
        if (entry->runner)
            add_target_keys(object, entry->runner);
        json_array_append_new(rows, object);
    }
    json_t *summary = counts_to_json(state->passed, state->failed, state->skipped);
    json_object_set_new(summary, "targets", rows);
    json_write_line(stdout, summary);
}

/* A target may skip the ops and types that it lacks, but not most cases of those that it has. */
static bool has_skipped_most(const replay *state) {
    case_counts sum = {0};
    for (const case_counts *kind = state->kinds; kind < state->kinds + ALL_KINDS; kind++) {
        sum.judged += kind->judged;
        sum.skipped += kind->judged ? kind->skipped : 0;
    }
    return sum.skipped > MOST_SKIPS_PER_ANSWER * sum.judged;
}

static int replay_all(replay *state, const invocation *given) {
    state->target_is_named = given->target || given->kernel || given->command;
    bool going = state->target_is_named ? open_named_target(state, given) : open_every_isa(state);
    for (size_t i = 0; going && i < given->argument_count; i++)
        going = replay_file(state, given->arguments[i]);
    if (!going)
        return cli_fail("%s", state->error.text);
    if (state->passed + state->failed == 0 && state->target_is_named && *state->lack.text)
        return cli_fail("nothing was compared: %s", state->lack.text);
    if (state->passed + state->failed == 0)
        return cli_fail("nothing was compared: %s",
                        state->skipped == 0 ? "there are no cases"
                        : state->row_count == 1 || !state->target_is_named
                            ? "no case has an expect"
                            : "the target skipped every case");
    if (state->failed == 0 && has_skipped_most(state))
        return cli_fail(
            "next to nothing was compared: the target answered %zu cases and skipped %zu",
            state->passed, state->skipped);
    if (given->json)
        print_json(state);
    else
        print_table(state);
    return state->failed > 0 ? EXIT_MISMATCH : EXIT_AGREE;
}

static int run(const invocation *given) {
    if (ways < 1 || repeat < 1)
        return cli_fail("%s: must be at least 1", ways < 1 ? "--ways" : "--repeat");
    if (timeout)
        setenv("EXACTQ_TIMEOUT", timeout, 1);
    replay state = {.rows = allocate(target_count() + 1, sizeof(row)),
                    .row_count = 1,
                    .out = given->json ? stderr : stdout};
    state.rows[0].listing = (target_listing){.name = "reference", .available = true};
    const int status = replay_all(&state, given);
    for (size_t i = 0; i < state.row_count; i++)
        if (state.rows[i].runner)
            target_close(state.rows[i].runner);
    free(state.rows);
    return status;
}

static const struct poptOption options[] = {
    {"ways", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &ways, 0,
     "call a kernel in N ways, which vary alignment, splits and floating-point mode", "N"},
    {"repeat", 0, POPT_ARG_INT, &repeat, 0,
     "try each case N times, for a fault that comes and goes", "N"},
    {"timeout", 0, POPT_ARG_STRING, &timeout, 0, "to wait for an answer (default: 10, at first 30)",
     "SECONDS"},
    POPT_TABLEEND};

const command replay_command = {
    .name = "replay",
    .summary = "Hold the reference to each case's expect, and the targets to the reference",
    .arguments = "FILE...",
    .details = "Without --target, --source, --kernel or --command, it runs every ISA that can\n"
               "run here; a recipe runs on the reference alone.",
    .example = "exactq replay corpus/edges/*.jsonl",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .takes = TAKES_JSON | TAKES_TARGET,
    .options = options,
    .run = run,
};
