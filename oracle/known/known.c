#include "known/known.h"

#include "case/lines.h"
#include "check/explain.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An entry holds for its own op, dialect and types, and needs each way of calling that its case
 * has. */
static bool applies(const known_finding *entry, const trial *done) {
    const uint8_t *needed = (const uint8_t *)&entry->shown.how, *used = (const uint8_t *)&done->how;
    for (size_t i = 0; i < sizeof(modifiers); i++)
        if (needed[i] && !used[i])
            return false;
    const ref_call *own = &entry->shown.call, *call = &done->call;
    if (entry->is_stale || own->op != call->op || own->variant != call->variant ||
        own->in != call->in || own->out != call->out)
        return false;
    return done->outcome == OUTCOME_ANSWERED
               ? !entry->failure
               : entry->failure && is_same_failure(entry->failure, done->why.text);
}

static bool is_excused(const known_finding *entries, size_t count, const trial *done,
                       size_t output) {
    const traits values = traits_of(done, output);
    for (const known_finding *entry = entries; entry < entries + count; entry++)
        if (applies(entry, done) && region_holds(&entry->where, &values))
            return true;
    return false;
}

/* Puts the right values in the place of the wrong ones that are excused, and counts them. For a
 * failed call, it counts the outputs that lie in a region. */
static size_t excuse(const known_finding *entries, size_t count, const trial *done) {
    const ref_tensor *right = &done->expected.y, *given = &done->actual.y;
    size_t excused = 0;
    for (size_t i = 0; i < right->count; i++) {
        if ((done->outcome == OUTCOME_ANSWERED &&
             same_value(ref_get(right, i), ref_get(given, i))) ||
            !is_excused(entries, count, done, i))
            continue;
        ref_store_bits(given->type, given->data, i, ref_load_bits(right->type, right->data, i));
        excused++;
    }
    return excused;
}

static outcome run_and_excuse(target *base, const ref_call *call, const modifiers *how,
                              ref_result *result, message *why) {
    known_findings *self = (known_findings *)base;
    self->inner->patience = base->patience;
    trial done = {.call = *call, .how = *how, .actual = *result};
    done.outcome = target_run(self->inner, call, how, result, &done.why);
    base->seen = self->inner->seen;
    *why = done.why;
    bool may_excuse = false;
    for (size_t i = 0; i < self->count; i++)
        may_excuse |= applies(&self->items[i], &done);
    if (done.outcome == OUTCOME_SKIPPED || done.outcome == OUTCOME_BROKEN || !may_excuse)
        return done.outcome;
    done.expected = result_of(call);
    const size_t excused = excuse(self->items, self->count, &done);
    result_free(&done.expected);
    if (done.outcome == OUTCOME_ANSWERED || excused == 0) {
        self->excused_values += excused;
        return done.outcome;
    }
    self->excused_calls++;
    message_set(why, "a known finding: %s", done.why.text);
    return OUTCOME_SKIPPED;
}

static void restart_inner(target *base) {
    target *inner = ((known_findings *)base)->inner;
    inner->restart(inner);
}

static void append(known_findings *self, const known_finding *entry) {
    known_finding *items = reallocarray(self->items, self->count + 1, sizeof *items);
    if (!items)
        out_of_memory();
    self->items = items;
    self->items[self->count++] = *entry;
}

static void entry_free(known_finding *entry) {
    case_free(&entry->shown);
    free(entry->failure);
}

/* An entry is stale unless its own case still shows something that it excuses. */
static bool try_entry(known_findings *self, known_finding *entry, message *error) {
    trial done = trial_run(self->inner, call_copy(&entry->shown.call), &entry->shown.how);
    const bool is_broken = done.outcome == OUTCOME_BROKEN;
    *error = done.why;
    entry->is_stale = !trial_is_finding(&done) || excuse(entry, 1, &done) == 0;
    trial_free(&done);
    return !is_broken;
}

static bool has_regions(ref_op op, message *error) {
    return ref_is_elementwise(op) || ref_is_layer(op) ||
           message_fail(error, "only element-wise ops and layers can have known findings, not %s",
                        ref_op_name(op));
}

bool known_open(known_findings *self, const char *path, bool may_be_new, target *inner,
                const generator_options *options, message *error) {
    *self = (known_findings){.base = *inner, .inner = inner, .path = path};
    self->base.run = run_and_excuse;
    self->base.restart = inner->restart ? restart_inner : NULL;
    if (options->variant && !has_regions(options->op, error))
        return false;
    line_reader reader;
    if (!lines_open(&reader, path, error))
        return may_be_new && access(path, F_OK) != 0;
    line_status line = lines_next(&reader, error);
    for (; line == LINE_READ; line = lines_next(&reader, error)) {
        known_finding entry = {.line = reader.number};
        const ref_call *own = &entry.shown.call;
        const bool is_read = entry_from_text(reader.text, reader.length, &entry, error) &&
                             has_regions(own->op, error);
        const bool is_ours =
            is_read &&
            (!options->variant || (own->op == options->op && own->variant == options->variant));
        const bool is_sound = is_read && (!is_ours || try_entry(self, &entry, error));
        if (is_ours)
            append(self, &entry);
        else
            entry_free(&entry);
        if (!is_sound) {
            message_set(error, "%s:%zu: %s", path, entry.line, error->text);
            break;
        }
    }
    lines_close(&reader);
    return line == LINE_END;
}

void known_free(known_findings *self) {
    for (size_t i = 0; i < self->count; i++)
        entry_free(&self->items[i]);
    free(self->items);
}

/* Such an entry would be a tolerance by another name. */
static bool is_too_wide(const known_finding *entry, double share) {
    const bool *is_bounded = entry->where.is_bounded;
    return share > 0.5 && !entry->failure && !is_bounded[TRAIT_FROM_TIE] &&
           !is_bounded[TRAIT_CHANNELS] &&
           memcmp(&entry->shown.how, &(modifiers){0}, sizeof(modifiers)) == 0;
}

/* What follows the first line is the kernel's own output, which may vary, and need not be text. */
static char *first_words(const char *why) {
    char *words = copy_text(why), *end = words;
    while (*end >= ' ' && *end <= '~')
        end++;
    *end = '\0';
    return words;
}

bool known_accept(known_findings *self, const generator_options *options, const trial *finding,
                  FILE *out, message *error) {
    const size_t focus = trial_focus(finding);
    const bool is_answered = finding->outcome == OUTCOME_ANSWERED;
    if (finding->expected.y.count == 0 ||
        (is_answered &&
         same_value(ref_get(&finding->expected.y, focus), ref_get(&finding->actual.y, focus))))
        return message_fail(error, "it lies in no output's value");
    double share = 0;
    known_finding entry = {.shown = {.call = call_copy(&finding->call), .how = finding->how},
                           .where = region_around(&self->base, options, finding, &share),
                           .failure = is_answered ? NULL : first_words(finding->why.text)};
    char *line = entry_to_text(&entry), *where = region_to_text(&entry.where);
    const bool is_added =
        is_too_wide(&entry, share)
            ? message_fail(error, "it would excuse most outputs; name the kernel's own dialect, or "
                                  "declare what it takes")
            : file_append(self->path, line, error);
    if (is_added) {
        append(self, &entry);
        fprintf(out,
                EXPLAIN_LABEL "in %s, where %s\n" EXPLAIN_LABEL
                              "that is %.1f%% of the outputs that were tried\n",
                "accepted", self->path, where, "", 100 * share);
    } else {
        entry_free(&entry);
    }
    free(where);
    free(line);
    return is_added;
}
