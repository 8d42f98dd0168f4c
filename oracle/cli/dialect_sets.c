#include "cli/dialect_sets.h"

json_t *dialects_to_json(dialect_set set) {
    json_t *names = json_array();
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if (set_has(set, dialect))
            json_array_append_new(names, json_string(ref_dialect_name(dialect)));
    return names;
}

void print_dialects(FILE *out, const char *before, dialect_set set) {
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (set_has(set, dialect)) {
            fprintf(out, "%s%s", before, ref_dialect_name(dialect));
            before = ", ";
        }
    }
    if (!set)
        fprintf(out, "%snone", before);
    fputc('\n', out);
}

void print_scores(FILE *out, const dialect_scores *tally) {
    fprintf(out, "  %-16s%10s%10s\n", "dialect", "compared", "differ");
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if (tally->compared[dialect])
            fprintf(out, "  %-16s%10zu%10zu\n", ref_dialect_name(dialect), tally->compared[dialect],
                    tally->wrong[dialect]);
}
