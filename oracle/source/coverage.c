#include "source/coverage.h"

#include <inttypes.h>

enum { MOST_RANGES_SHOWN = 8, MOST_FILES_SHOWN = 8 };

message vector_path_verdict(const source_counts *counts) {
    const share vector = totals_of(counts->files, counts->file_count).vector_lines;
    bool names_any = false;
    for (size_t f = 0; f < counts->file_count; f++)
        for (size_t i = 0; i < counts->files[f].line_count; i++)
            names_any |= counts->files[f].lines[i].names_intrinsic;
    message verdict;
    if (vector.all == 0)
        message_set(&verdict, names_any ? "NOT BUILT: no line with an intrinsic has code for this "
                                          "target, so only the fallback was judged"
                                        : "none found: no line names an intrinsic");
    else
        message_set(&verdict, "%s: %zu of the %zu lines with intrinsics",
                    vector.ran == 0           ? "DID NOT RUN"
                    : vector.ran < vector.all ? "ran in part"
                                              : "ran",
                    vector.ran, vector.all);
    return verdict;
}

static bool was_missed(const counted_line *line) {
    return line->has_code && line->count == 0;
}

/* Lines without code do not end a range. */
static void print_missed_lines(FILE *out, const counted_file *file) {
    size_t ranges = 0;
    for (size_t first = 0; first < file->line_count && ranges <= MOST_RANGES_SHOWN; first++) {
        if (!was_missed(&file->lines[first]))
            continue;
        size_t last = first;
        for (size_t i = first; i < file->line_count && file->lines[i].count == 0; i++)
            last = file->lines[i].has_code ? i : last;
        if (ranges++ == MOST_RANGES_SHOWN)
            fputs(", ...", out);
        else
            fprintf(out, "%s%zu", ranges > 1 ? ", " : "", first + 1);
        if (last > first && ranges <= MOST_RANGES_SHOWN)
            fprintf(out, "-%zu", last + 1);
        first = last;
    }
    fputc('\n', out);
}

void coverage_print_summary(FILE *out, const source_counts *counts) {
    const coverage_totals sum = totals_of(counts->files, counts->file_count);
    fprintf(out, "coverage: %zu of %zu lines, %zu of %zu branches\n", sum.lines.ran, sum.lines.all,
            sum.branches.ran, sum.branches.all);
    fprintf(out, "  vector path     %s\n", vector_path_verdict(counts).text);
    for (size_t f = 0, shown = 0; f < counts->file_count && shown <= MOST_FILES_SHOWN; f++) {
        const share lines = totals_of(&counts->files[f], 1).lines;
        if (lines.ran == lines.all)
            continue;
        if (shown++ == MOST_FILES_SHOWN) {
            fputs("  not run         lines of more files\n", out);
        } else {
            fprintf(out, "  not run         %s:", counts->files[f].name);
            print_missed_lines(out, &counts->files[f]);
        }
    }
}

static void write_branches(FILE *out, const counted_line *line, size_t number) {
    for (size_t b = 0; b < line->branch_count; b++) {
        if (line->count)
            fprintf(out, "BRDA:%zu,0,%zu,%" PRIu64 "\n", number, b, line->branches[b]);
        else
            fprintf(out, "BRDA:%zu,0,%zu,-\n", number, b);
    }
}

void coverage_write_lcov(FILE *out, const source_counts *counts) {
    for (size_t f = 0; f < counts->file_count; f++) {
        const counted_file *file = &counts->files[f];
        const coverage_totals sum = totals_of(file, 1);
        fprintf(out, "TN:\nSF:%s\n", file->path);
        for (size_t i = 0; i < file->function_count; i++)
            fprintf(out, "FN:%zu,%s\n", file->functions[i].line, file->functions[i].name);
        for (size_t i = 0; i < file->function_count; i++)
            fprintf(out, "FNDA:%" PRIu64 ",%s\n", file->functions[i].count,
                    file->functions[i].name);
        fprintf(out, "FNF:%zu\nFNH:%zu\n", sum.functions.all, sum.functions.ran);
        for (size_t i = 0; i < file->line_count; i++)
            write_branches(out, &file->lines[i], i + 1);
        fprintf(out, "BRF:%zu\nBRH:%zu\n", sum.branches.all, sum.branches.ran);
        for (size_t i = 0; i < file->line_count; i++)
            if (file->lines[i].has_code)
                fprintf(out, "DA:%zu,%" PRIu64 "\n", i + 1, file->lines[i].count);
        fprintf(out, "LF:%zu\nLH:%zu\nend_of_record\n", sum.lines.all, sum.lines.ran);
    }
}
