#include "engine/panel.h"

#include <exactq/exactq.h>
#include <stdlib.h>
#include <string.h>

static const char separators[] = ", ";

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static seat *seat_named(panel *targets, const char *name) {
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->seats[i].listing.name, name) == 0)
            return &targets->seats[i];
    return NULL;
}

static bool open_seat(const panel *targets, seat *place) {
    const char *name = place->listing.name;
    message *why = &place->listing.why_not;
    if (!place->judged)
        place->judged = targets->worker ? target_open_worker(name, targets->worker, why)
                                        : target_open_instrumented(name, why);
    if (place->judged) {
        place->status = "run";
        place->listing.emulated = place->judged->emulated;
        why->text[0] = '\0';
    } else {
        place->status = place->listing.cpu_lacks_it ? "not run" : "skipped";
    }
    return place->judged != NULL;
}

static bool open_listed(panel *targets, const char *list, message *error) {
    message names;
    message_set(&names, "%s", list);
    message_set(error, "the list of targets is empty");
    bool opened = false;
    char *rest = NULL;
    for (const char *name = strtok_r(names.text, separators, &rest); name;
         name = strtok_r(NULL, separators, &rest)) {
        const bool is_native = strcmp(name, "native") == 0;
        seat *place = seat_named(targets, is_native ? exactq_isa_name(exactq_best_isa()) : name);
        if (!place) {
            message_set(error, "target: \"%s\" is not one of native", name);
            for (size_t i = 0; i < targets->count; i++)
                message_set(error, "%s, %s", error->text, targets->seats[i].listing.name);
            return false;
        }
        if (is_native && targets->worker)
            place->listing.name = "native";
        opened = open_seat(targets, place);
        if (!opened) {
            *error = place->listing.why_not;
            return false;
        }
    }
    return opened;
}

bool panel_open(panel *targets, message *error) {
    *targets = (panel){.worker = setting("EXACTQ_FUZZ_WORKER"),
                       .seats = allocate(target_count(), sizeof(seat))};
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        if (listing.is_isa)
            targets->seats[targets->count++] = (seat){.listing = listing, .status = "not selected"};
    }
    const char *list = setting("EXACTQ_FUZZ_TARGET");
    if (list || targets->worker)
        return open_listed(targets, list ? list : "native", error);
    for (seat *place = targets->seats; place < targets->seats + targets->count; place++) {
        if (HOST_ONLY && place->listing.emulated)
            continue;
        if (!open_seat(targets, place) && target_is_required(&place->listing)) {
            *error = place->listing.why_not;
            return false;
        }
    }
    return true;
}

void panel_close(panel *targets) {
    for (size_t i = 0; i < targets->count; i++)
        if (targets->seats[i].judged)
            target_close(targets->seats[i].judged);
    free(targets->seats);
    targets->seats = NULL;
    targets->count = 0;
}

json_t *panel_to_json(const panel *targets) {
    json_t *list = json_array();
    for (const seat *place = targets->seats; place < targets->seats + targets->count; place++)
        json_array_append_new(list, json_pack("{ss sb ss ss* sI}", "name", place->listing.name,
                                              "emulated", place->listing.emulated, "status",
                                              place->status, "why", place->listing.why_not.text,
                                              "cases", (json_int_t)place->cases));
    return list;
}
