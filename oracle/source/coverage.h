/* The evidence of one run on a user's sources: coverage.info, index.html and a summary. */
#ifndef ORACLE_SOURCE_COVERAGE_H
#define ORACLE_SOURCE_COVERAGE_H

#include "source/census.h"
#include "source/counts.h"

typedef struct coverage_report {
    const char *title;
    word_list identity; /* a label, then its value, and so on */
    source_counts counts;
    digest *digests; /* of each counted file */
    const census *sent;
} coverage_report;

/* In a sentence: whether the lines that name intrinsics ran. */
message vector_path_verdict(const source_counts *counts);

void coverage_print_summary(FILE *out, const source_counts *counts);
void coverage_write_lcov(FILE *out, const source_counts *counts);
void coverage_write_page(FILE *out, const coverage_report *report);

#endif
