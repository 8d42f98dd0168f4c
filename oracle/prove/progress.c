#include "prove/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

progress progress_start(uint64_t total) {
    return (progress){.total = total, .started = now(), .on_terminal = isatty(STDERR_FILENO)};
}

double progress_seconds(const progress *shown) {
    return now() - shown->started;
}

duration_text describe_duration(double seconds) {
    duration_text out;
    if (seconds < 100)
        snprintf(out.text, sizeof out.text, "%.0f s", seconds);
    else if (seconds < 6000)
        snprintf(out.text, sizeof out.text, "%.0f min", seconds / 60);
    else
        snprintf(out.text, sizeof out.text, "%.1f h", seconds / 3600);
    return out;
}

void progress_advance(progress *shown, uint64_t amount) {
    shown->done += amount;
    const double elapsed = progress_seconds(shown);
    if (elapsed - shown->last_shown < (shown->on_terminal ? 0.25 : 10))
        return;
    shown->last_shown = elapsed;
    const double share = (double)shown->done / (double)shown->total;
    fprintf(stderr, "%s%5.1f%% done, about %s left%s", shown->on_terminal ? "\r\033[K" : "",
            100 * share, describe_duration(elapsed / share - elapsed).text,
            shown->on_terminal ? "" : "\n");
}

void progress_finish(const progress *shown) {
    if (shown->on_terminal && shown->last_shown > 0)
        fputs("\r\033[K", stderr);
}
