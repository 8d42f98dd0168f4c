/* The folder that builds share. A file in it is named after a digest of all that made it, and
 * appears whole or not at all, so runs need no lock to share it. */
#ifndef ORACLE_SOURCE_CACHE_H
#define ORACLE_SOURCE_CACHE_H

#include "system/programs.h"

typedef struct cache {
    char *shared;  /* compiled objects */
    char *worker;  /* the carried files; the folder to include from */
    char *scratch; /* this run's own */
    int lock;      /* on `scratch`, to tell it from one that a killed run left */
} cache;

/* Uses EXACTQ_CACHE, or exactq in the user's cache folder. If the latter cannot be written, the
 * scratch folder is a temporary one, and stands in for it. Close it also after a failure. */
bool cache_open(cache *self, message *error);
void cache_close(cache *self);

/* Whether the file exists. If so, it is kept for another month. */
bool cache_holds(const char *path);

typedef struct digest {
    char text[65];
} digest;

/* The SHA-256 of each file, in hex. */
bool digest_files(const word_list *paths, digest *digests, message *error);

#endif
