/* From a user's sources to a worker that serves their kernel on one target. */
#ifndef ORACLE_SOURCE_BUILD_H
#define ORACLE_SOURCE_BUILD_H

#include "source/objects.h"

typedef enum build_kind {
    BUILD_PLAIN,
    BUILD_COVERAGE, /* counts lines and branches, for gcov */
    BUILD_FUZZ      /* steers the fuzzer, and reports undefined behaviour */
} build_kind;

typedef struct build_request {
    const char *target;   /* as target_name_of spells it */
    const char *compiler; /* or NULL */
    word_list sources;    /* C, C++ and assembly, and objects or libraries to link */
    word_list flags;
    build_kind kind;
} build_request;

typedef struct source_build {
    const build_request *request;
    cache store;
    toolchain tools;
    bool has_cxx_library; /* false too if no source needs it */
    word_list flags;      /* all that the sources were compiled with */
    word_list objects;    /* of those sources */
    word_list gcov;       /* the command that reads their counts, for BUILD_COVERAGE */
    char *worker;         /* the program, which lasts until the build is freed */
} source_build;

/* The compilers' messages go to standard error. Free it also after a failure. */
bool source_build_make(source_build *self, const build_request *request, message *error);
void source_build_free(source_build *self);

/* Whether its name is that of an object or a library. */
bool is_linked_file(const char *path);

#endif
