/* Compiles sources, unless the cache has their objects already. */
#ifndef ORACLE_SOURCE_OBJECTS_H
#define ORACLE_SOURCE_OBJECTS_H

#include "source/cache.h"
#include "source/toolchain.h"

typedef enum reuse {
    REUSE_BY_COMMAND,  /* the source and its headers are carried files, which never change */
    REUSE_BY_CONTENTS, /* of the source and every header, as the preprocessor gives them */
    REUSE_NEVER        /* the object stays in the scratch folder */
} reuse;

typedef struct unit {
    const char *source;
    const compiler *by;
    word_list command; /* all but the source, the output and -c */
    reuse reuse;
    char *object; /* set by units_compile; NULL if the source did not compile */
} unit;

/* Passes on what the compilers print, to standard error. After a failure, `error` has the first
 * line of it that tells of an error. */
bool units_compile(const cache *store, unit *units, size_t count, message *error);
void unit_free(unit *self);

/* Does the same with the output of one command that has run. */
void relay_output(const program_run *run, message *error);

#endif
