/* A kernel as version 1 of adapter.h laid it out, with sets of 32 bits. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static bool run(const void *call) {
    return call != NULL;
}

__attribute__((visibility("default"))) const struct {
    uint32_t version;
    bool (*run)(const void *call);
    uint32_t ops, in_types, out_types, dialects, takes;
    struct {
        bool limited;
        double min, max;
    } limits[5];
    size_t max_elements, over_read, alignment;
} exactq_kernel = {
    .version = 1, .run = run, .ops = 1 << 3, .in_types = 1 << 5, .out_types = 1 << 5};
