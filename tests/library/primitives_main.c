/* Compiled without the ISA's flags, so that it can find out whether the CPU has them. */
#include "isa/isa.h"
#include "primitives.h"

#include <stdio.h>

/* Verifies: LIB-5 */
int main(void) {
    enum { NOT_RUN = 77 };
    if (!CPU_HAS_TESTED_ISA()) {
        puts("not run: this CPU lacks the ISA");
        return NOT_RUN;
    }
    long checks = 0;
    const long failures = check_primitives(&checks);
    printf("%ld of %ld checks failed\n", failures, checks);
    return failures != 0 || checks == 0;
}
