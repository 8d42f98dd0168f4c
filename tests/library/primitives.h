#ifndef TESTS_LIBRARY_PRIMITIVES_H
#define TESTS_LIBRARY_PRIMITIVES_H

/* Prints the first failures, and returns how many checks failed. */
long check_primitives(long *checks);

#endif
