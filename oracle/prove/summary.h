/* Results as JSON and as text for people. */
#ifndef ORACLE_PROVE_SUMMARY_H
#define ORACLE_PROVE_SUMMARY_H

#include "prove/scan.h"

#include <jansson.h>
#include <stdio.h>

typedef struct totals {
    uint64_t judged, differing, outside, outside_differing;
    size_t skipped_sets;
} totals;

totals add_up(const scan *plan, const set_result *results);

/* The counts, which add up over shards, and each set's own under "sets". New references. */
json_t *scan_to_json(const scan *plan, const set_result *results, scan_end end);
json_t *key_to_json(ref_type type, uint32_t key);

typedef struct value_text {
    char text[64];
} value_text;

/* An integer, or a float in decimal with its bits. */
value_text describe_bits(ref_type type, uint32_t bits);
value_text describe_key(ref_type type, uint32_t key);
/* With commas between the thousands. */
value_text describe_count(uint64_t count);

/* "quantize onnx, f32 to i8, scale 0.1, zero_point 3", with no line ending. */
void print_set(FILE *out, const ref_call *call);
void print_model_note(FILE *out, const scan *plan);
void print_ranges(FILE *out, ref_type in, const tally *judged);

#endif
