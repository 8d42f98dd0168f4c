/* Findings that a team has accepted. Each excuses the wrong outputs in a region around it, so that
 * the search sees what lies behind. */
#ifndef ORACLE_KNOWN_KNOWN_H
#define ORACLE_KNOWN_KNOWN_H

#include "case/json.h"
#include "check/trial.h"
#include "generate/generate.h"

/* A trait is a number that describes one output. The first ones are its terms, by their slots. */
enum {
    TRAIT_SUM = REF_Y,
    TRAIT_UNROUNDED,
    TRAIT_MAGNITUDE, /* from here on, none is negative */
    TRAIT_FROM_TIE,
    TRAIT_IS_NAN,
    TRAIT_FROM_END,
    TRAIT_CHANNELS,
    TRAIT_OFF_BY,
    TRAIT_COUNT
};

/* A trait that the output does not have is NaN. */
typedef struct traits {
    double of[TRAIT_COUNT];
} traits;

const char *trait_name(size_t trait);

/* `done` has been answered, or has failed. */
traits traits_of(const trial *done, size_t output);

typedef struct region {
    bool is_bounded[TRAIT_COUNT];
    ref_interval bounds[TRAIT_COUNT];
} region;

bool region_holds(const region *where, const traits *output);

/* Whether a call's failure starts with the known words, apart from numbers such as addresses. */
bool is_same_failure(const char *known, const char *why);

/* Sends fresh calls, and finds the region in which the target is wrong as it
 * is in `finding`. `share` is the part of their outputs that lies in it. */
region region_around(target *judged, const generator_options *options, const trial *finding,
                     double *share);

typedef struct known_finding {
    size_t line;
    test_case shown;
    region where;
    char *failure; /* why the call failed; NULL for a wrong answer */
    bool is_stale;
} known_finding;

/* A target that passes each call on. It puts the right value in the place of an excused one, and
 * counts an excused failure as a skip. */
typedef struct known_findings {
    target base;
    target *inner;
    const char *path;
    known_finding *items;
    size_t count;
    size_t excused_values, excused_calls;
} known_findings;

/* Reads the entries for this op and dialect, or all if there is no variant, and tries each to see
 * whether it is stale. A file that is missing is an error unless `may_be_new`. Free them in any
 * event. */
bool known_open(known_findings *self, const char *path, bool may_be_new, target *inner,
                const generator_options *options, message *error);
void known_free(known_findings *self);

/* Adds a shrunken finding to the list and to the file, and tells `out` what it now excuses. */
bool known_accept(known_findings *self, const generator_options *options, const trial *finding,
                  FILE *out, message *error);

/* One line of the file, in entry.c. The caller frees a text. */
bool entry_from_text(const char *text, size_t length, known_finding *out, message *error);
char *entry_to_text(const known_finding *entry);
char *region_to_text(const region *where);

#endif
