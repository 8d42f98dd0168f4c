/* Firmware that does one per-channel tflite rescale to i8, through the small call and through a
 * plain loop, and compares the two. TRACED names the one that runs between the marks that the
 * benchmark looks for. It prints the bytes of stack which that one used. */
#include <exactq/exactq.h>
#include <stdio.h>
#include <string.h>

#ifndef TRACED
#define TRACED small
#define ROWS 16
#endif

enum { CHANNELS = 64, COUNT = ROWS * CHANNELS, WATCHED_WORDS = 16384, UNTOUCHED = 0x5ca1ab1e };

static int32_t x[COUNT], multiplier[CHANNELS], shift[CHANNELS];

static const exactq_desc desc = {.size = sizeof desc,
                                 .op = EXACTQ_RESCALE,
                                 .dialect = EXACTQ_TFLITE,
                                 .in = EXACTQ_I32,
                                 .out = EXACTQ_I8,
                                 .rank = 2,
                                 .shape = (const size_t[]){ROWS, CHANNELS},
                                 .layout = EXACTQ_PER_AXIS,
                                 .axis = 1,
                                 .param_count = CHANNELS,
                                 .multiplier = multiplier,
                                 .shift = shift,
                                 .out_zero_point = -5,
                                 .clamp = true,
                                 .out_min = -120,
                                 .out_max = 127};

/* Read through this, so that the plain loop too knows its parameters only when it runs. */
static const exactq_desc *volatile job = &desc;

static bool small(int8_t *y) {
    return exactq_small_rescale(job, x, y) == EXACTQ_OK;
}

/* The formula as firmware usually has it. It checks nothing, and its left shift may overflow. */
static bool plain(int8_t *restrict y) {
    const exactq_desc d = *job;
    const int32_t *next = x;
    for (size_t row = 0; row < d.shape[0]; row++) {
        for (size_t c = 0; c < d.param_count; c++) {
            const int32_t left = d.shift[c] > 0 ? d.shift[c] : 0;
            const int32_t right = left - d.shift[c];
            const int32_t shifted = (int32_t)((uint32_t)*next++ << left);
            const int32_t high = (int32_t)(((int64_t)shifted * d.multiplier[c] + (1 << 30)) >> 31);
            const int32_t mask = (int32_t)((1U << right) - 1);
            const int32_t v =
                (high >> right) + ((high & mask) > (mask >> 1) + (high < 0)) + d.out_zero_point;
            *y++ = (int8_t)(v < d.out_min ? d.out_min : v > d.out_max ? d.out_max : v);
        }
    }
    return true;
}

__attribute__((noinline)) static void trace_mark(void) {
    __asm__ volatile("" ::: "memory");
}

int main(void) {
    static int8_t traced[COUNT], by_small[COUNT], by_plain[COUNT];
    for (int i = 0; i < CHANNELS; i++) {
        multiplier[i] = (1 << 30) + (i * 16000001);
        shift[i] = -7 - (i % 4);
    }
    for (int i = 0; i < COUNT; i++)
        x[i] = (i * 7919 % 60001) - 30000;

    bool (*const volatile run)(int8_t *) = TRACED;
    volatile int32_t *top = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int i = 1; i <= WATCHED_WORDS; i++)
        top[-i] = UNTOUCHED;
    trace_mark();
    const bool ran = run(traced);
    trace_mark();
    int used = WATCHED_WORDS;
    while (top[-used] == UNTOUCHED)
        used--;
    printf("%d\n", 4 * used);

    return !(ran && small(by_small) && plain(by_plain) && memcmp(by_small, by_plain, COUNT) == 0 &&
             memcmp(traced, by_plain, COUNT) == 0);
}
