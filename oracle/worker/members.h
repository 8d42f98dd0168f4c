/* The members of exactq_call and of its descriptor. A member has the name of the case's field that
 * it carries, and that name is all that binds kernels to the reference. */
#ifndef ORACLE_WORKER_MEMBERS_H
#define ORACLE_WORKER_MEMBERS_H

#include <exactq/adapter.h>

typedef enum storage { AS_BOOL, AS_INT32, AS_INT64, AS_SIZE, AS_FLOAT, AS_DOUBLE } storage;

typedef struct call_member {
    const char *name;
    size_t offset;
    storage stored;
    size_t room;         /* the values that it holds; 0 for a pointer to them */
    size_t count_offset; /* that of the member with its length, or 0 */
} call_member;

enum { MAX_CALL_MEMBERS = 64 };

/* Each array comes after its length. The tensors, and what a worker derives, are left out. */
extern const call_member call_members[];
extern const size_t call_member_count;

size_t storage_width(storage stored);

static inline void *member_in(const exactq_call *call, size_t offset) {
    return (char *)call + offset;
}

static inline const void **array_in(const exactq_call *call, const call_member *member) {
    return (const void **)member_in(call, member->offset);
}

size_t array_length(const exactq_call *call, const call_member *member);

#endif
