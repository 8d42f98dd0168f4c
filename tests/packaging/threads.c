/* Many threads make the library's first call at once, then share one plan. For ThreadSanitizer. */
#include <exactq/exactq.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Shares end inside a vector step, so that a store past a range would race with its neighbour. */
enum { THREADS = 8, CHANNELS = 3, SHARE = 2 * CHANNELS * 401, COUNT = THREADS * SHARE };

static const size_t shape[] = {COUNT / CHANNELS, CHANNELS};
static const float scales[CHANNELS] = {0.3f, 7.0f, 41.0f};
static float x[COUNT];
static uint8_t shared[COUNT], whole[THREADS][COUNT];
static exactq_desc desc = {.size = sizeof desc,
                           .op = EXACTQ_QUANTIZE,
                           .dialect = EXACTQ_ONNX,
                           .in = EXACTQ_F32,
                           .rank = 2,
                           .shape = shape,
                           .layout = EXACTQ_PER_AXIS,
                           .axis = 1,
                           .param_count = CHANNELS,
                           .scale = scales};
static const exactq_plan *plan;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static void *apply_whole(void *thread) {
    require(exactq_apply(&desc, x, whole[*(size_t *)thread]) == EXACTQ_OK, "exactq_apply");
    return NULL;
}

static void *run_share(void *thread) {
    size_t begin = *(size_t *)thread * SHARE;
    require(exactq_run_range(plan, x, shared, begin, begin + SHARE) == EXACTQ_OK, "a range");
    return NULL;
}

static void in_every_thread(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    size_t indices[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        indices[i] = i;
        require(pthread_create(&threads[i], NULL, work, &indices[i]) == 0, "pthread_create");
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void compare_shares_with_whole(exactq_type out, size_t bytes) {
    static char memory[1 << 16];
    desc.out = out;
    in_every_thread(apply_whole);
    require(exactq_plan_init(&desc, memory, sizeof memory, &plan) == EXACTQ_OK, "planning");
    in_every_thread(run_share);
    for (size_t i = 0; i < THREADS; i++)
        require(memcmp(shared, whole[i], bytes) == 0, "the comparison");
}

int main(void) {
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)(i % 199 - 99);
    for (desc.isa = EXACTQ_ISA_BEST; exactq_isa_name(desc.isa); desc.isa++) {
        if (desc.isa == EXACTQ_ISA_BEST || exactq_isa_available(desc.isa)) {
            compare_shares_with_whole(EXACTQ_I8, COUNT);
            compare_shares_with_whole(EXACTQ_I4, COUNT / 2);
            puts(exactq_isa_name(desc.isa));
        }
    }
    return 0;
}
