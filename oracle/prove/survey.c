/* Chunks are dealt to the jobs in turn and read back in the same order, so that the results do not
 * depend on the number of jobs. Processes rather than threads keep a crashing kernel contained. */
#include "prove/survey.h"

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

typedef struct job {
    pid_t process;
    FILE *results;
} job;

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

static uint64_t shard_edge(const survey *plan, size_t set, uint32_t shard) {
    return key_count(plan->sets[set].in) * shard / plan->shard_count;
}

/* Starts from a zeroed chunk. */
static bool next_chunk(const survey *plan, chunk *at) {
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

static bool send_findings(FILE *stream, const findings *found) {
    const size_t listed = found->judged.listed;
    return fwrite(found, sizeof *found, 1, stream) == 1 &&
           fwrite(found->judged.ranges, sizeof(key_range), listed, stream) == listed &&
           fflush(stream) == 0;
}

static void receive_findings(FILE *stream, findings *found) {
    findings sent;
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

/* A job ends when the parent stops listening. */
static void work(const survey *plan, size_t job_index, size_t job_count, FILE *stream) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    findings found = findings_allocate(plan->max_ranges);
    if (plan->open && !plan->open(plan->context, &found.why)) {
        found.ending = OUTCOME_BROKEN;
        send_findings(stream, &found);
        findings_free(&found);
        return;
    }
    bool heard = true;
    for (chunk at = {0}; heard && next_chunk(plan, &at);) {
        if (at.number % job_count != job_index)
            continue;
        findings_clear(&found);
        plan->examine(plan->context, &plan->sets[at.set], at.keys, &found);
        heard = send_findings(stream, &found);
    }
    if (plan->close)
        plan->close(plan->context);
    findings_free(&found);
}

static void start_job(const survey *plan, job *jobs, size_t index, size_t job_count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    fflush(NULL);
    jobs[index] = (job){.process = fork(), .results = fdopen(ends[0], "r")};
    if (jobs[index].process == 0) {
        for (size_t i = 0; i <= index; i++) {
            if (jobs[i].results)
                fclose(jobs[i].results);
        }
        FILE *stream = fdopen(ends[1], "w");
        if (stream)
            work(plan, index, job_count, stream);
        _exit(0);
    }
    close(ends[1]);
}

static void stop_jobs(job *jobs, size_t job_count) {
    for (size_t i = 0; i < job_count; i++) {
        if (jobs[i].results)
            fclose(jobs[i].results);
    }
    for (size_t i = 0; i < job_count; i++) {
        if (jobs[i].process > 0)
            waitpid(jobs[i].process, NULL, 0);
    }
    free(jobs);
}

/* Makes room only as ranges turn up, since most of thousands of sets may have none. */
static void merge_growing(const survey *plan, size_t set, findings *total, const findings *part) {
    tally *judged = &total->judged;
    const uint32_t needed = judged->listed + part->judged.listed;
    if (needed > judged->capacity && judged->capacity < plan->max_ranges) {
        judged->capacity = 2 * needed < plan->max_ranges ? 2 * needed : plan->max_ranges;
        key_range *larger = allocate(judged->capacity, sizeof *larger);
        memcpy(larger, judged->ranges, judged->listed * sizeof *larger);
        free(judged->ranges);
        judged->ranges = larger;
    }
    findings_merge(total, plan->sets[set].in, part);
}

static survey_end collect(const survey *plan, const job *jobs, size_t job_count, progress *shown,
                          findings *results) {
    survey_end end = SURVEY_COMPLETE;
    findings part = findings_allocate(plan->max_ranges);
    for (chunk at = {0}; end == SURVEY_COMPLETE && next_chunk(plan, &at);) {
        findings_clear(&part);
        if (job_count > 0)
            receive_findings(jobs[at.number % job_count].results, &part);
        else
            plan->examine(plan->context, &plan->sets[at.set], at.keys, &part);
        if (interrupted) { /* the signal may have hit the target too, so `part` means nothing */
            end = SURVEY_INTERRUPTED;
            break;
        }
        if (results[at.set].ending == OUTCOME_ANSWERED)
            merge_growing(plan, at.set, &results[at.set], &part);
        if (part.ending != OUTCOME_ANSWERED && part.ending != OUTCOME_SKIPPED)
            end = SURVEY_ABANDONED;
        progress_advance(shown, range_size(at.keys));
    }
    findings_free(&part);
    return end;
}

survey_end survey_run(const survey *plan, findings *results) {
    for (size_t set = 0; set < plan->set_count; set++)
        results[set] = findings_allocate(1);
    chunk at = {0};
    uint64_t total_keys = 0;
    while (next_chunk(plan, &at))
        total_keys += range_size(at.keys);

    /* Without SA_RESTART, so that a wait for a job ends too. */
    const struct sigaction handler = {.sa_handler = note_interruption};
    struct sigaction old_interrupt;
    struct sigaction old_terminate;
    interrupted = 0;
    sigaction(SIGINT, &handler, &old_interrupt);
    sigaction(SIGTERM, &handler, &old_terminate);

    const size_t useful = plan->jobs < at.number ? plan->jobs : at.number;
    const size_t job_count = useful > 1 ? useful : 0;
    job *jobs = allocate(job_count + 1, sizeof *jobs);
    for (size_t i = 0; i < job_count; i++)
        start_job(plan, jobs, i, job_count);
    progress shown = progress_start(total_keys);
    const survey_end end = collect(plan, jobs, job_count, &shown, results);
    progress_finish(&shown);
    stop_jobs(jobs, job_count);

    sigaction(SIGINT, &old_interrupt, NULL);
    sigaction(SIGTERM, &old_terminate, NULL);
    return end;
}

void results_free(const survey *plan, findings *results) {
    for (size_t set = 0; set < plan->set_count; set++)
        findings_free(&results[set]);
    free(results);
}

const findings *last_failure(const survey *plan, const findings *results) {
    for (size_t set = plan->set_count; set-- > 0;)
        if (results[set].ending != OUTCOME_ANSWERED)
            return &results[set];
    return NULL;
}
