/* A target takes a call and returns bytes: the reference, an ISA in this process, a worker under
 * an emulator or on a board, a user's shared object, or a command. A target serves one thread at a
 * time; each thread may open its own. */
#ifndef ORACLE_TARGET_TARGET_H
#define ORACLE_TARGET_TARGET_H

#include "case/case.h"
#include "case/support.h"
#include "worker/feedback.h"
#include "worker/modifiers.h"
#include "worker/outcome.h"

typedef struct target target;
struct sweep_request;
struct tally;

/* How a kernel was built from a user's sources. */
typedef struct kernel_origin {
    const char *options;  /* that name it on a command line, quoted for a shell */
    struct json_t *facts; /* an object: the target, sources, compiler and flags */
    bool
        counts_coverage; /* its worker must be let exit, even after a failure, to save the counts */
} kernel_origin;

struct target {
    const char *name;
    const char *flag;           /* the option that takes `name`; NULL for --target */
    const kernel_origin *built; /* or NULL */
    const char *vector_bits;    /* the lengths that each call runs at, as "128, 256"; or NULL */
    bool emulated;
    bool over_link;   /* a user's launcher stands between us and the kernel */
    bool ignores_how; /* a command cannot be called in different ways */
    bool third_party; /* judged inside the domain by default, and any NaN will do */
    support supports;
    double patience;  /* if not 0, a shorter limit on the seconds that an answer may take */
    char kernel[160]; /* what the last call ran on, if the target says */
    feedback seen;    /* valid until the next call; empty unless the worker is instrumented */
    outcome (*run)(target *self, const ref_call *call, const modifiers *how, ref_result *result,
                   message *why);
    /* Gives the next call a new process; NULL for a target in this one. */
    void (*restart)(target *self);
    /* Runs sweep_run where the kernel lives; NULL for the reference and for commands. */
    outcome (*sweep)(target *self, const ref_call *call, const modifiers *how,
                     const struct sweep_request *request, struct tally *swept, message *why);
    void (*close)(target *self);
};

/* The named targets: reference, native, and each ISA. */
typedef struct target_listing {
    const char *name;
    bool is_isa;             /* one of libexactq's */
    bool lacks_kernels;      /* an ISA for users' kernels only */
    const char *vector_bits; /* with spaces between them, or NULL */
    bool emulated;
    bool available;
    bool cpu_lacks_it; /* "not run", as opposed to a missing toolchain or emulator */
    message why_not;   /* with the package to install */
} target_listing;

size_t target_count(void);
target_listing target_describe(size_t index);

/* Whether its absence fails a run over all targets: REQUIRE_TARGETS names it, or CI is set and a
 * package that is not an optional one would provide it. */
bool target_is_required(const target_listing *listing);

/* A target's own spelling of its name; NULL, with the choices, if there is none such. */
const char *target_name_of(const char *typed, message *error);

/* Each returns NULL, and says why, if the target cannot run here. */
target *target_open(const char *name, message *error);
target *target_open_kernel(const char *shared_object, message *error);
target *target_open_command(const char *command, message *error);

/* As target_open, but a target that needs a worker gets the instrumented one. */
target *target_open_instrumented(const char *name, message *error);

/* Runs the given worker program, which holds libexactq or a user's adapter, as the named target
 * would run its own: under its emulator or launcher, or directly if this CPU has the ISA. */
target *target_open_worker(const char *name, const char *program, message *error);

/* False, with the cause, if the target is libexactq and that has no kernels for the variant. */
bool target_has_kernels(const target *self, ref_op op, const ref_variant *variant, message *why);

/* The same for one call, whose shapes matter too. */
bool target_has_kernels_for(const target *self, const ref_call *call, message *why);

/* Whether the call lies outside what the target declares, and so would be skipped. */
bool target_skips(const target *self, const ref_call *call, message *why);

/* `how` may be NULL. `result` comes from result_allocate. After OUTCOME_FAILED the target can
 * still be used: it starts again. After OUTCOME_ANSWERED, `why` is empty unless the answer depends
 * on the vector length, and then it says how. */
outcome target_run(target *self, const ref_call *call, const modifiers *how, ref_result *result,
                   message *why);
void target_close(target *self);

#endif
