/* For test kernels that make the one mistake which the variable FAULT names. */
#ifndef TESTS_FAULT_H
#define TESTS_FAULT_H

#include <stdlib.h>
#include <string.h>

static const char *fault = "";

__attribute__((constructor)) static void choose_fault(void) {
    const char *wanted = getenv("FAULT");
    fault = wanted ? wanted : fault;
}

#define HAS(name) (*fault && strcmp(fault, #name) == 0)

#endif
