#include "contender.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void give_up(const char *problem) {
    fprintf(stderr, "bench: %s\n", problem);
    exit(2);
}

void *contender_create(const contender *base, size_t bytes) {
    contender *self = calloc(1, bytes);
    if (self == NULL) {
        give_up("out of memory");
    }
    *self = *base;
    return self;
}

void contender_close(contender *self) {
    if (self->release != NULL) {
        self->release(self);
    }
    free(self);
}

double contender_time(contender *self, size_t calls) {
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t i = 0; i < calls; i++) {
        self->call(self);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double elapsed =
        ((double)(end.tv_sec - start.tv_sec) * 1e9) + (double)(end.tv_nsec - start.tv_nsec);
    return elapsed / (double)calls;
}
