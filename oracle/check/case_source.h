/* Generated calls for one target. It learns what the target skips, and sends less of that. */
#ifndef ORACLE_CHECK_CASE_SOURCE_H
#define ORACLE_CHECK_CASE_SOURCE_H

#include "check/trial.h"
#include "generate/generate.h"

/* A kind of call is a pair of types, per tensor or not; or an input type and a block format. */
enum {
    TYPE_KINDS = REF_TYPE_COUNT * REF_TYPE_COUNT * 2,
    KIND_COUNT = TYPE_KINDS + REF_FORMAT_COUNT * REF_TYPE_COUNT
};

size_t kind_of(const ref_call *call);
message kind_name(size_t kind);
void narrow_to_kind(support *within, size_t kind);

typedef struct case_counts {
    size_t judged, skipped;
} case_counts;

/* Tells when a target has skipped every tensor that is long enough to show a fault. */
typedef struct length_record {
    size_t longest;        /* answered; a tensor of one repeated value counts as one element */
    size_t longer_skipped; /* since then */
} length_record;

void lengths_add(length_record *self, const ref_call *call, bool skipped);

/* False, with the cause, if what was answered is too little to pass on. */
bool lengths_suffice(const length_record *self, message *error);

typedef struct case_source {
    generator_options options;
    rng random;
    case_counts total, kinds[KIND_COUNT];
    length_record lengths; /* of the kinds that the target takes */
    size_t skips_in_a_row;
    message last_skip;
} case_source;

/* False, with the cause, if the options leave no call. */
bool case_source_next(case_source *self, ref_call *call, message *error);

/* Counts a trial. False, with the cause, if the target is broken or seems to skip everything. */
bool case_source_count(case_source *self, const trial *done, message *error);

#endif
