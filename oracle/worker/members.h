/* The members of exactq_desc. A member has the name of the case's field that it carries, and that
 * name is all that binds the library to the reference. */
#ifndef ORACLE_WORKER_MEMBERS_H
#define ORACLE_WORKER_MEMBERS_H

#include <exactq/exactq.h>

typedef enum storage { AS_BOOL, AS_INT32, AS_SIZE, AS_FLOAT, AS_DOUBLE } storage;

typedef struct desc_member {
    const char *name;
    size_t offset;
    storage stored;
    size_t count_offset; /* for an array, that of the member with its length; else 0 */
} desc_member;

enum { MAX_DESC_MEMBERS = 64 };

/* Each array comes after its length. `size` is left out, and `shape` is the last. */
extern const desc_member desc_members[];
extern const size_t desc_member_count;

size_t storage_width(storage stored);

static inline void *member_in(const exactq_desc *desc, size_t offset) {
    return (char *)desc + offset;
}

static inline const void **array_in(const exactq_desc *desc, const desc_member *member) {
    return (const void **)member_in(desc, member->offset);
}

size_t array_length(const exactq_desc *desc, const desc_member *member);

#endif
