#include "case/names.h"

#include <string.h>

/* Gives the index of `name`, or -1. Gaps in `names` are NULL. */
static int find(const char *field, const char *name, const char *const *names, int count,
                message *error) {
    for (int i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return i;
    message_set(error, "%s: \"%.60s\" is not one of", field, name);
    const char *separator = " ";
    for (int i = 0; i < count; i++) {
        if (names[i]) {
            message_set(error, "%s%s%s", error->text, separator, names[i]);
            separator = ", ";
        }
    }
    return -1;
}

bool op_from_name(const char *name, ref_op *out, message *error) {
    const char *names[REF_OP_COUNT];
    for (int i = 0; i < REF_OP_COUNT; i++)
        names[i] = ref_op_name(i);
    const int found = find("op", name, names, REF_OP_COUNT, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

bool dialect_from_name(const char *field, ref_op op, const char *name, ref_dialect *out,
                       message *error) {
    if (op == REF_MIN_MAX)
        return message_fail(error, "%s: min_max has none", field);
    const char *names[REF_DIALECT_COUNT];
    for (int i = 0; i < REF_DIALECT_COUNT; i++)
        names[i] = op == REF_OP_COUNT || ref_has_dialect(op, i) ? ref_dialect_name(i) : NULL;
    const int found = find(field, name, names, REF_DIALECT_COUNT, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

bool type_from_name(const char *field, const char *name, ref_type *out, message *error) {
    const char *names[REF_TYPE_COUNT];
    for (int i = 0; i < REF_TYPE_COUNT; i++)
        names[i] = ref_type_of(i)->name;
    const int found = find(field, name, names, REF_TYPE_COUNT, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

static const char *const layouts[] = {[REF_OHWI] = "OHWI", [REF_IHWC] = "IHWC", [REF_OI] = "OI"};

bool layout_from_name(const char *name, ref_layout *out, message *error) {
    const int found = find("layout", name, layouts, sizeof layouts / sizeof layouts[0], error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

const char *layout_name(ref_layout layout) {
    return layouts[layout];
}
