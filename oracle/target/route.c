#include "target/route.h"

#include "target_table.inc"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A row of cmake/targets.ini. */
typedef struct isa_row {
    const char *name, *architecture;
    const char *emulator; /* empty if none has the ISA */
    const char *emulator_package, *packages, *command;
} isa_row;

#define ROW(name, architecture, emulator, emulator_package, packages)                              \
    {name, architecture, emulator, emulator_package, packages, "exec " emulator " \"$1\""},

static const isa_row *row_of(exactq_isa isa) {
    static const isa_row rows[] = {EACH_ISA(ROW)};
    static const isa_row portable = {.architecture = HOST_ARCHITECTURE, .emulator = ""};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(rows[i].name, exactq_isa_name(isa)) == 0)
            return &rows[i];
    return &portable;
}

/* The value of, say, EXACTQ_LAUNCHER_NEON; NULL if it is not set or is empty. */
static const char *setting(const char *prefix, exactq_isa isa) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", prefix, exactq_isa_name(isa));
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *value = isa == EXACTQ_ISA_BEST ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

static bool is_program(char path[PATH_MAX], int length) {
    return length < PATH_MAX && access(path, X_OK) == 0;
}

static bool is_on_path(const char *program) {
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        size_t length = strcspn(folders, ":");
        char path[PATH_MAX];
        if (is_program(path, snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folders, program)))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static bool find_worker(const char *flavour, const char *on, char path[PATH_MAX]) {
    const char *chosen = getenv("EXACTQ_WORKERS");
    if (chosen && *chosen)
        return is_program(path, snprintf(path, PATH_MAX, "%s/exactq-worker-%s", chosen, on));
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return false;
    *strrchr(self, '/') = '\0';
    /* Installed; then from the top of a build folder, and from one or two folders below it. */
    static const char *const places[] = {INSTALLED_WORKERS, "workers", "../workers",
                                         "../../workers"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (is_program(path, snprintf(path, PATH_MAX, "%s/%s/%s/exactq-worker-%s", self, places[i],
                                      flavour, on)))
            return true;
    return false;
}

static void find_emulation(route *way, exactq_isa isa, bool has_worker) {
    const isa_row *row = row_of(isa);
    if (!*row->emulator || strcmp(row->architecture, HOST_ARCHITECTURE) == 0) {
        way->cpu_lacks_it = true;
        message_set(&way->why_not, "this CPU lacks %s", exactq_isa_name(isa));
        return;
    }
    way->emulated = true;
    way->command = row->command;
    message program;
    message_set(&program, "%.*s", (int)strcspn(row->emulator, " "), row->emulator);
    const char *chosen = getenv("EXACTQ_WORKERS");
    if (!is_on_path(program.text))
        message_set(&way->why_not, "%s is missing: install %s", program.text,
                    row->emulator_package);
    else if (has_worker)
        way->available = true;
    else if (chosen && *chosen)
        message_set(&way->why_not, "EXACTQ_WORKERS: %s has no exactq-worker-%s", chosen,
                    row->architecture);
    else
        message_set(&way->why_not, "the %s worker is not built: install %s, then build again",
                    row->architecture, row->packages);
}

route route_find(exactq_isa isa, const char *flavour, const char *program) {
    route way = {0};
    const char *emulator = setting("EXACTQ_EMULATOR_", isa);
    const char *launcher = emulator ? emulator : setting("EXACTQ_LAUNCHER_", isa);
    bool is_native = !launcher && (isa == EXACTQ_ISA_BEST || exactq_isa_available(isa));
    if (program)
        (void)snprintf(way.worker, sizeof way.worker, "%s", program);
    else if (!is_native && !find_worker(flavour, row_of(isa)->architecture, way.worker))
        way.worker[0] = '\0';

    if (is_native) {
        way.available = true;
        way.command = program ? "exec \"$1\"" : NULL;
    } else if (launcher) {
        /* It may well bring a worker of its own. */
        way.available = true;
        way.emulated = emulator != NULL;
        way.over_link = true;
        way.command = launcher;
    } else {
        find_emulation(&way, isa, way.worker[0] != '\0');
    }
    return way;
}
