# How code under test is instrumented for the fuzzer. These are for compiling only: at link time
# clang would ask for run-time libraries that it has for the host alone. The worker supplies the
# hooks, and a trap needs none.
set(EXACTQ_COVERAGE_FLAGS -fsanitize-coverage=inline-8bit-counters,trace-cmp)
set(EXACTQ_UBSAN_FLAGS -fsanitize=undefined,float-cast-overflow -fsanitize-trap=all)
