/* Chunks are dealt to the processes in turn and read back in the same order, so that the results do
 * not depend on their number. Processes rather than threads keep a crashing kernel contained. */
#include "prove/scan.h"

#include "prove/progress.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static uint64_t shard_edge(const scan *plan, size_t set, uint32_t shard) {
    return key_count(plan->sets[set].call.in) * shard / plan->shard_count;
}

bool scan_slice(const scan *plan, size_t set, key_range *keys) {
    const uint64_t first = shard_edge(plan, set, plan->shard - 1);
    const uint64_t end = shard_edge(plan, set, plan->shard);
    *keys = (key_range){(uint32_t)first, (uint32_t)(end - 1)};
    return first < end;
}

/* Starts from a zeroed chunk. */
static bool next_chunk(const scan *plan, chunk *at) {
    for (; at->set < plan->set_count; at->set++, at->done = 0) {
        const uint64_t first = shard_edge(plan, at->set, plan->shard - 1) + at->done;
        const uint64_t left = shard_edge(plan, at->set, plan->shard) - first;
        if (left > 0) {
            const uint64_t size = left < plan->chunk_size ? left : plan->chunk_size;
            at->keys = (key_range){(uint32_t)first, (uint32_t)(first + size - 1)};
            at->done += size;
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
    message_set(&found->why,
                "a process of the sweep could not start, or ended early; try --jobs 1");
}

/* A child ends when the parent stops listening. */
static void work(const scan *plan, size_t index, size_t child_count, FILE *stream) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    set_result found = set_result_allocate(plan->max_ranges);
    if (plan->open && !plan->open(plan->context, &found.why)) {
        found.ending = OUTCOME_BROKEN;
        send_result(stream, &found);
        set_result_free(&found);
        return;
    }
    bool heard = true;
    for (chunk at = {0}; heard && next_chunk(plan, &at);) {
        if (at.number % child_count != index)
            continue;
        set_result_clear(&found);
        plan->examine(plan->context, &plan->sets[at.set], at.keys, &found);
        heard = send_result(stream, &found);
    }
    if (plan->close)
        plan->close(plan->context);
    set_result_free(&found);
}

static void start_child(const scan *plan, child *children, size_t index, size_t child_count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    fflush(NULL);
    children[index] = (child){.process = fork(), .results = fdopen(ends[0], "r")};
    if (children[index].process == 0) {
        for (size_t i = 0; i <= index; i++) {
            if (children[i].results)
                fclose(children[i].results);
        }
        FILE *stream = fdopen(ends[1], "w");
        if (stream)
            work(plan, index, child_count, stream);
        _exit(0);
    }
    close(ends[1]);
}

static void stop_children(child *children, size_t child_count) {
    for (size_t i = 0; i < child_count; i++) {
        if (children[i].results)
            fclose(children[i].results);
    }
    for (size_t i = 0; i < child_count; i++) {
        if (children[i].process > 0)
            waitpid(children[i].process, NULL, 0);
    }
    free(children);
}

/* Makes room only as ranges turn up, since most of thousands of sets may have none. */
static void merge_growing(const scan *plan, size_t set, set_result *total, const set_result *part) {
    tally *judged = &total->judged;
    const uint32_t needed = judged->listed + part->judged.listed;
    if (needed > judged->capacity && judged->capacity < plan->max_ranges) {
        judged->capacity = 2 * needed < plan->max_ranges ? 2 * needed : plan->max_ranges;
        key_range *larger = allocate(judged->capacity, sizeof *larger);
        memcpy(larger, judged->ranges, judged->listed * sizeof *larger);
        free(judged->ranges);
        judged->ranges = larger;
    }
    set_result_merge(total, plan->sets[set].call.in, part);
}

static scan_end collect(const scan *plan, const child *children, size_t child_count,
                        progress *shown, set_result *results) {
    scan_end end = SCAN_COMPLETE;
    set_result part = set_result_allocate(plan->max_ranges);
    for (chunk at = {0}; end == SCAN_COMPLETE && next_chunk(plan, &at);) {
        set_result_clear(&part);
        if (child_count > 0)
            receive_result(children[at.number % child_count].results, &part);
        else
            plan->examine(plan->context, &plan->sets[at.set], at.keys, &part);
        if (interrupted) { /* the signal may have hit the target too, so `part` means nothing */
            end = SCAN_INTERRUPTED;
            break;
        }
        if (results[at.set].ending == OUTCOME_ANSWERED)
            merge_growing(plan, at.set, &results[at.set], &part);
        if (part.ending != OUTCOME_ANSWERED && part.ending != OUTCOME_SKIPPED)
            end = SCAN_ABANDONED;
        progress_advance(shown, range_size(at.keys));
    }
    set_result_free(&part);
    return end;
}

scan_end scan_run(const scan *plan, set_result *results) {
    for (size_t set = 0; set < plan->set_count; set++)
        results[set] = set_result_allocate(1);
    chunk at = {0};
    uint64_t total_keys = 0;
    while (next_chunk(plan, &at))
        total_keys += range_size(at.keys);

    /* Without SA_RESTART, so that a wait for a child ends too. */
    const struct sigaction handler = {.sa_handler = note_interruption};
    struct sigaction old_interrupt;
    struct sigaction old_terminate;
    interrupted = 0;
    sigaction(SIGINT, &handler, &old_interrupt);
    sigaction(SIGTERM, &handler, &old_terminate);

    const size_t useful = plan->jobs < at.number ? plan->jobs : at.number;
    const size_t child_count = useful > 1 ? useful : 0;
    child *children = allocate(child_count + 1, sizeof *children);
    for (size_t i = 0; i < child_count; i++)
        start_child(plan, children, i, child_count);
    progress shown = progress_start(total_keys);
    const scan_end end = collect(plan, children, child_count, &shown, results);
    progress_finish(&shown);
    stop_children(children, child_count);

    sigaction(SIGINT, &old_interrupt, NULL);
    sigaction(SIGTERM, &old_terminate, NULL);
    return end;
}

void results_free(const scan *plan, set_result *results) {
    for (size_t set = 0; set < plan->set_count; set++)
        set_result_free(&results[set]);
    free(results);
}

const set_result *last_failure(const scan *plan, const set_result *results) {
    for (size_t set = plan->set_count; set-- > 0;)
        if (results[set].ending != OUTCOME_ANSWERED)
            return &results[set];
    return NULL;
}
