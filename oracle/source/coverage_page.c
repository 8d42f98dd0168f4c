/* index.html: one file, with no script and no link to another. */
#include "source/coverage.h"

#include <inttypes.h>
#include <libxml/entities.h>

static const char style[] =
    "body{max-width:1200px;margin:auto;padding:16px 24px;color:#1c2430;"
    "font:14px/1.45 system-ui,sans-serif}"
    "h1{font-size:22px}h2{margin-top:28px;font-size:17px}a{color:#0b57a4}"
    "table{border-collapse:collapse}"
    "th,td{padding:4px 10px;border-bottom:1px solid #d9dee5;text-align:left;vertical-align:top}"
    "td{overflow-wrap:anywhere}.number{text-align:right;white-space:nowrap}"
    "code,.source{font:12px/1.5 ui-monospace,monospace}.source{width:100%}"
    ".source td{padding:0 8px;border:0;white-space:pre-wrap}"
    ".source .number{width:1%;white-space:pre;color:#5b6675}"
    "summary{margin:10px 0;cursor:pointer}p[class]{padding:10px 14px;font-size:16px}"
    ".ran{background:#dff3e4}.partly{background:#fff2cc}.missed{background:#fde1df}";

static const char *const class_meanings[CLASS_COUNT] = {
    [CLASS_TIE] = "A value midway between two outputs",
    [CLASS_LOW] = "A result that saturates at the low end",
    [CLASS_HIGH] = "A result that saturates at the high end",
    [CLASS_NAN] = "A NaN",
    [CLASS_INFINITY] = "An infinity",
    [CLASS_SUBNORMAL] = "A subnormal input or output",
    [CLASS_POWER_OF_TWO] = "The multiplier 2^30",
    [CLASS_LEFT_SHIFT] = "A shift to the left",
    [CLASS_RIGHT_SHIFT] = "A shift to the right",
    [CLASS_OVERFLOW] = "An intermediate value beyond int32",
    [CLASS_PER_TENSOR] = "One parameter set",
    [CLASS_INNERMOST] = "Parameters that change with every element",
    [CLASS_SHORT_ROWS] = "Parameters that change within 64 elements",
    [CLASS_LONG_ROWS] = "Parameters that hold for 64 elements or more",
    [CLASS_BLOCKS] = "Parameters for each block",
    [CLASS_SAME_SHAPE] = "Two operands of one shape",
    [CLASS_ONE_VALUE] = "A second operand of one value",
    [CLASS_ONE_ROW] = "A second operand that is broadcast in another way",
    [CLASS_ZERO_BLOCK] = "A block of zeros",
    [CLASS_EQUAL_EXTREMES] = "A block whose largest magnitude has both signs",
    [CLASS_WHOLE_GROUP] = "16 blocks or more",
    [CLASS_PART_OF_GROUP] = "An odd number of blocks"};

static void put_text(FILE *out, const char *before, const char *text, const char *after) {
    xmlChar *escaped = xmlEncodeSpecialChars(NULL, (const xmlChar *)text);
    fprintf(out, "%s%s%s", before, escaped ? (const char *)escaped : "", after);
    xmlFree(escaped);
}

static const char *style_of(share part) {
    if (part.ran == part.all)
        return part.all ? "ran" : "";
    return part.ran ? "partly" : "missed";
}

static void put_totals(FILE *out, coverage_totals sum) {
    const share parts[] = {sum.lines, sum.branches, sum.functions, sum.vector_lines};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        fprintf(out, "<td class=\"number %s\">%zu of %zu", style_of(parts[i]), parts[i].ran,
                parts[i].all);
}

static void put_files(FILE *out, const coverage_report *report) {
    const source_counts *counts = &report->counts;
    fputs("<table><tr><th>File<th>Lines<th>Branches<th>Functions<th>Lines with intrinsics"
          "<th>SHA-256\n",
          out);
    for (size_t f = 0; f < counts->file_count; f++) {
        fprintf(out, "<tr><td><a href=\"#file%zu\">", f);
        put_text(out, "", counts->files[f].name, "</a>");
        put_totals(out, totals_of(&counts->files[f], 1));
        put_text(out, "<td><code>", report->digests[f].text, "</code>\n");
    }
    fputs("<tr><th>All", out);
    put_totals(out, totals_of(counts->files, counts->file_count));
    fputs("<td></table>\n", out);
}

static void put_classes(FILE *out, const census *sent, bool were_sent) {
    for (input_class which = 0; which < CLASS_COUNT; which++)
        if ((sent->classes[which] > 0) == were_sent)
            fprintf(out, "<tr><td><code>%s</code><td>%s<td class=\"number\">%" PRIu64 "\n",
                    class_name(which), class_meanings[which], sent->classes[which]);
}

static void put_census(FILE *out, const census *sent) {
    fprintf(out,
            "<h2>What was sent</h2>\n<p>The kernel took %" PRIu64 " calls, and skipped %" PRIu64
            ".",
            sent->calls, sent->skipped);
    if (sent->calls)
        fprintf(out,
                " Their inputs had from %" PRIu64 " to %" PRIu64 " elements, with %d of the %d "
                "remainders that a loop over %d elements can leave.",
                sent->shortest, sent->longest, __builtin_popcountll(sent->remainders), LONGEST_STEP,
                LONGEST_STEP);
    if (sent->swept)
        fprintf(out, " Sweeps gave it %" PRIu64 " more values, which are not classed.",
                sent->swept);
    if (!sent->calls)
        return;
    fputs("<p>Only the first elements of a call are classed, so each count is a lower bound.\n"
          "<table><tr><th>Class<th>Meaning<th>Calls\n",
          out);
    put_classes(out, sent, true);
    fputs("</table>\n<details><summary>The classes that no call had, which the op, the dialect's "
          "domain or the adapter may rule out</summary><table>\n",
          out);
    put_classes(out, sent, false);
    fputs("</table></details>\n", out);
}

static void put_line(FILE *out, const counted_line *line, size_t number) {
    share taken = {0, line->branch_count};
    for (size_t b = 0; b < line->branch_count; b++)
        taken.ran += line->branches[b] > 0;
    const char *kind = !line->has_code         ? ""
                       : line->count == 0      ? "missed"
                       : taken.ran < taken.all ? "partly"
                                               : "ran";
    fprintf(out, "<tr class=\"%s\"><td class=\"number\">%zu<td class=\"number\">", kind, number);
    if (line->has_code)
        fprintf(out, "%" PRIu64, line->count);
    fputs("<td class=\"number\">", out);
    if (taken.all)
        fprintf(out, "%zu of %zu", taken.ran, taken.all);
    const bool is_vector = line->has_code && line->names_intrinsic;
    put_text(out, is_vector ? "<td><b>" : "<td>", line->text ? line->text : "",
             is_vector ? "</b></tr>\n" : "</tr>\n");
}

void coverage_write_page(FILE *out, const coverage_report *report) {
    const source_counts *counts = &report->counts;
    put_text(out,
             "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n<title>Coverage of ",
             report->title, "</title>\n");
    fprintf(out, "<style>%s</style>\n", style);
    put_text(out, "<h1>Coverage of ", report->title, "</h1>\n");
    const char *kind = style_of(totals_of(counts->files, counts->file_count).vector_lines);
    fprintf(out, "<p class=\"%s\">", *kind ? kind : "partly");
    put_text(out, "<b>Vector path</b> ", vector_path_verdict(counts).text, ".</p>\n");
    put_files(out, report);
    fputs("<h2>The run</h2>\n<table>\n", out);
    for (size_t i = 0; i + 1 < report->identity.count; i += 2) {
        put_text(out, "<tr><th>", report->identity.items[i], "");
        put_text(out, "<td><code>", report->identity.items[i + 1], "</code>\n");
    }
    fputs("</table>\n", out);
    put_census(out, report->sent);
    fputs("<h2>The sources</h2>\n<p>A line <span class=\"ran\">ran</span>, "
          "<span class=\"partly\">ran without taking every branch</span>, "
          "<span class=\"missed\">never ran</span>, or has no code for this target. A line with an "
          "intrinsic is <b>bold</b>.\n",
          out);
    for (size_t f = 0; f < counts->file_count; f++) {
        fprintf(out, "<h3 id=\"file%zu\">", f);
        put_text(out, "", counts->files[f].name, "</h3>\n");
        fputs("<table class=\"source\"><tr><th>Line<th>Runs<th>Branches<th>\n", out);
        for (size_t i = 0; i < counts->files[f].line_count; i++)
            put_line(out, &counts->files[f].lines[i], i + 1);
        fputs("</table>\n", out);
    }
    fputs("</html>\n", out);
}
