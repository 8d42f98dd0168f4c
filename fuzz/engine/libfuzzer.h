/* The entry points that libFuzzer looks for. */
#ifndef FUZZ_ENGINE_LIBFUZZER_H
#define FUZZ_ENGINE_LIBFUZZER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEEP_INPUT = 0, REJECT_INPUT = -1 };

/* Ends the run with a finding, which the other arguments describe as for printf. */
#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "\nFINDING: " __VA_ARGS__), fputc('\n', stderr), abort()))

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* libFuzzer's own mutator. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

#endif
