/* Chunks are dealt to the processes in turn and read back in the same order, so that the results do
 * not depend on their number. Processes rather than threads keep a crashing kernel contained. */
#include "prove/scan.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct chunk {
    size_t number, set;
    key_range keys;
    uint64_t done; /* the set's keys that this and earlier chunks cover */
} chunk;

typedef struct child {
    pid_t process;
    FILE *results;
} child;

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

bool scan_slice(const scan *plan, size_t set, key_range *keys) {
    const uint64_t count = input_count(&plan->sets.items[set].call);
    const uint64_t first = count * (plan->shard - 1) / plan->shard_count;
    const uint64_t end = count * plan->shard / plan->shard_count;
    *keys = (key_range){(uint32_t)first, (uint32_t)(end - 1)};
    return first < end;
}

/* Starts from a zeroed chunk. */
static bool next_chunk(const scan *plan, chunk *at) {
    for (; at->set < plan->sets.count; at->set++, at->done = 0) {
        if (scan_slice(plan, at->set, &at->keys) && at->done < range_size(at->keys)) {
            at->keys.first += (uint32_t)at->done;
            if (range_size(at->keys) > plan->chunk_size)
                at->keys.last = at->keys.first + (uint32_t)(plan->chunk_size - 1);
            at->done += range_size(at->keys);
            at->number++;
            return true;
        }
    }
    return false;
}

static bool send_result(FILE *stream, const set_result *found) {
    const size_t listed = found->judged.listed;
    return fwrite(found, sizeof *found, 1, stream) == 1 &&
           fwrite(found->judged.ranges, sizeof(key_range), listed, stream) == listed &&
           fflush(stream) == 0;
}

static void receive_result(FILE *stream, set_result *found) {
    set_result sent;
    key_range *ranges = found->judged.ranges;
    if (stream && fread(&sent, sizeof sent, 1, stream) == 1 &&
        fread(ranges, sizeof *ranges, sent.judged.listed, stream) == sent.judged.listed) {
        *found = sent;
        found->judged.ranges = ranges;
        return;
    }
    found->ending = OUTCOME_BROKEN;
    found->why = (message){"a process of the sweep could not start, or ended early; try --jobs 1"};
}

/* A child ends when the parent stops listening. */
static void work(const scan *plan, size_t index, size_t child_count, FILE *stream) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    const set_result empty = set_result_allocate(plan->max_ranges);
    set_result found = empty;
    if (plan->open && !plan->open(&found.why)) {
        found.ending = OUTCOME_BROKEN;
        send_result(stream, &found);
        return;
    }
    for (chunk at = {0}; next_chunk(plan, &at);) {
        if (at.number % child_count != index)
            continue;
        found = empty;
        plan->examine(&plan->sets.items[at.set], at.keys, &found);
        if (!send_result(stream, &found))
            break;
    }
    if (plan->close)
        plan->close();
}

static void start_child(const scan *plan, child *children, size_t index, size_t child_count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    fflush(NULL);
    children[index] = (child){.process = fork(), .results = fdopen(ends[0], "r")};
    if (children[index].process == 0) {
        for (size_t i = 0; i <= index; i++)
            if (children[i].results)
                fclose(children[i].results);
        FILE *stream = fdopen(ends[1], "w");
        if (stream)
            work(plan, index, child_count, stream);
        _exit(0);
    }
    close(ends[1]);
}

static void stop_children(child *children, size_t child_count) {
    for (size_t i = 0; i < child_count; i++)
        if (children[i].results)
            fclose(children[i].results);
    for (size_t i = 0; i < child_count; i++)
        if (children[i].process > 0)
            waitpid(children[i].process, NULL, 0);
    free(children);
}

/* Makes room only as ranges turn up, since most of thousands of sets may have none. */
static void merge_growing(const scan *plan, size_t set, const set_result *part) {
    tally *judged = &plan->results[set].judged;
    const uint32_t needed = judged->listed + part->judged.listed;
    if (needed > judged->capacity && judged->capacity < plan->max_ranges) {
        judged->capacity = 2 * needed < plan->max_ranges ? 2 * needed : plan->max_ranges;
        judged->ranges = reallocarray(judged->ranges, judged->capacity, sizeof(key_range));
        if (!judged->ranges)
            out_of_memory();
    }
    set_result_merge(&plan->results[set], &plan->sets.items[set], part);
}

/* Progress is one line that is rewritten on a terminal, and an occasional line in a log. */
static void collect(scan *plan, const child *children, size_t child_count, uint64_t total_keys) {
    const bool on_terminal = isatty(STDERR_FILENO);
    const char *erase = on_terminal ? "\r\033[K" : "";
    const double started = seconds_now();
    double last_shown = 0, share = 0;
    const set_result empty = set_result_allocate(plan->max_ranges);
    for (chunk at = {0}; plan->end == SCAN_COMPLETE && next_chunk(plan, &at);) {
        set_result part = empty;
        if (child_count > 0)
            receive_result(children[at.number % child_count].results, &part);
        else
            plan->examine(&plan->sets.items[at.set], at.keys, &part);
        if (interrupted) { /* the signal may have hit the target too, so `part` means nothing */
            plan->end = SCAN_INTERRUPTED;
            break;
        }
        if (plan->results[at.set].ending == OUTCOME_ANSWERED)
            merge_growing(plan, at.set, &part);
        if (part.ending != OUTCOME_ANSWERED && part.ending != OUTCOME_SKIPPED)
            plan->end = SCAN_ABANDONED;
        share += (double)range_size(at.keys) / (double)total_keys;
        const double elapsed = seconds_now() - started;
        if (elapsed - last_shown >= (on_terminal ? 0.25 : 10)) {
            last_shown = elapsed;
            message left = {""};
            if (share >= 1e-4) /* the first sets may be short, and say nothing of the rest */
                message_set(&left, ", about %s left",
                            describe_duration(fabs(elapsed / share - elapsed)).text);
            fprintf(stderr, "%s%5.1f%% done%s%s", erase, 100 * share, left.text,
                    on_terminal ? "" : "\n");
        }
    }
    fputs(last_shown > 0 ? erase : "", stderr);
    free(empty.judged.ranges);
}

void scan_run(scan *plan) {
    plan->end = SCAN_COMPLETE;
    plan->results = allocate(plan->sets.count, sizeof *plan->results);
    for (size_t set = 0; set < plan->sets.count; set++)
        plan->results[set] = set_result_allocate(1);
    chunk at = {0};
    uint64_t total_keys = 0;
    while (next_chunk(plan, &at))
        total_keys += range_size(at.keys);

    /* Without SA_RESTART, so that a wait for a child ends too. */
    const struct sigaction handler = {.sa_handler = note_interruption};
    struct sigaction old_interrupt, old_terminate;
    interrupted = 0;
    sigaction(SIGINT, &handler, &old_interrupt);
    sigaction(SIGTERM, &handler, &old_terminate);

    const size_t useful = plan->jobs < at.number ? plan->jobs : at.number;
    const size_t child_count = useful > 1 ? useful : 0;
    child *children = allocate(child_count + 1, sizeof *children);
    for (size_t i = 0; i < child_count; i++)
        start_child(plan, children, i, child_count);
    collect(plan, children, child_count, total_keys);
    stop_children(children, child_count);

    sigaction(SIGINT, &old_interrupt, NULL);
    sigaction(SIGTERM, &old_terminate, NULL);
}

void scan_free_results(scan *plan) {
    for (size_t set = 0; plan->results && set < plan->sets.count; set++)
        free(plan->results[set].judged.ranges);
    free(plan->results);
}

const char *last_failure(const scan *plan) {
    size_t set = plan->sets.count - 1;
    while (set > 0 && plan->results[set].ending == OUTCOME_ANSWERED)
        set--;
    return plan->results[set].why.text;
}
