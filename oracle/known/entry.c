/* A known finding as a line of JSON. */
#include "known/known.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_bound(const json_t *value, double *out) {
    *out = json_number_value(value);
    return json_is_number(value) ||
           (json_is_string(value) &&
            non_finite_from_text(json_string_value(value), json_string_length(value), out));
}

static bool read_region(json_t *object, region *where, message *error) {
    const char *name = NULL;
    const json_t *pair = NULL;
    if (!json_is_object(object))
        return message_fail(error, "where: must be an object, such as {\"x\": [0, \"inf\"]}");
    json_object_foreach(object, name, pair) {
        size_t trait = 0;
        while (trait < TRAIT_COUNT && strcmp(name, trait_name(trait)) != 0)
            trait++;
        if (trait == TRAIT_COUNT)
            return message_fail(error, "where: %s is nothing that can be bounded", name);
        ref_interval *bounds = &where->bounds[trait];
        where->is_bounded[trait] = true;
        if (json_array_size(pair) != 2 || !read_bound(json_array_get(pair, 0), &bounds->min) ||
            !read_bound(json_array_get(pair, 1), &bounds->max) || !(bounds->min <= bounds->max))
            return message_fail(error, "where: %s must be [least, greatest]", name);
    }
    return true;
}

static bool read_entry(json_t *object, known_finding *out, message *error) {
    json_t *where = NULL, *shown = NULL;
    const char *note = NULL, *failure = NULL;
    json_error_t flaw;
    if (json_object_get(object, "op"))
        return message_fail(error, "this is a case, and not a known finding; --accept adds those");
    if (json_unpack_ex(object, &flaw, JSON_STRICT, "{s?s, s?s, so, so}", "note", &note, "failure",
                       &failure, "where", &where, "case", &shown) != 0)
        return message_fail(error, "%s", flaw.text);
    char *text = json_dumps(shown, JSON_ENCODE_ANY);
    if (!text)
        out_of_memory();
    const bool valid = read_region(where, &out->where, error) &&
                       case_from_text(text, strlen(text), &out->shown, error);
    free(text);
    out->failure = valid && failure ? copy_text(failure) : NULL;
    return valid;
}

bool entry_from_text(const char *text, size_t length, known_finding *out, message *error) {
    json_t *object = json_from_text(text, length, error);
    const bool valid = object && read_entry(object, out, error);
    json_decref(object);
    return valid;
}

static char *text_of(json_t *value, size_t flags) {
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    if (!text)
        out_of_memory();
    json_decref(value);
    return text;
}

static json_t *bound_to_json(double bound) {
    return bound == floor(bound) && fabs(bound) < 1e10 ? json_integer((json_int_t)bound)
                                                       : value_to_json(REF_F64, bound);
}

/* The bounds are round numbers, which 15 digits give back as they were written. */
char *region_to_text(const region *where) {
    json_t *object = json_object();
    for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
        if (where->is_bounded[trait])
            json_object_set_new(object, trait_name(trait),
                                json_pack("[oo]", bound_to_json(where->bounds[trait].min),
                                          bound_to_json(where->bounds[trait].max)));
    return text_of(object, JSON_REAL_PRECISION(15));
}

char *entry_to_text(const known_finding *entry) {
    char *where = region_to_text(&entry->where), *line = NULL;
    json_t *rest =
        json_pack("{s:s*, s:o}", "failure", entry->failure, "case", case_to_json(&entry->shown));
    char *members = text_of(rest, JSON_COMPACT | JSON_EMBED);
    if (asprintf(&line, "{\"note\": \"\", \"where\": %s, %s}\n", where, members) < 0)
        out_of_memory();
    free(members);
    free(where);
    return line;
}
