#include "run/unfinished.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const npy_writer *watched;

static void remove_unfinished(void) {
    if (watched->temporary)
        unlink(watched->temporary);
}

static void on_signal(int signal_number) {
    remove_unfinished();
    raise(signal_number);
}

void remove_unfinished_at_any_end(const npy_writer *writer) {
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    watched = writer;
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    atexit(remove_unfinished);
}
