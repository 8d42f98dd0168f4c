/* The parts of `exactq run`, which works on a tensor piece by piece, in a fixed amount of memory.
 */
#ifndef ORACLE_RUN_RUN_H
#define ORACLE_RUN_RUN_H

#include "case/json.h"
#include "npy/npy.h"
#include "target/target.h"

typedef struct tensor_run {
    char *output, *compare, *save_params; /* the flags: paths, or NULL */
    int everywhere;
    char *saved_param_paths[REF_X];
    npy_reader x, theirs;
    npy_writer y;
    target *runner;
    FILE *notes; /* where conversions and the first mismatches are explained */
    message error;

    ref_call asked;  /* as the user described it, with the first channel's parameters */
    ref_call call;   /* the same, borrowed; but for dynamic_quantize, the quantize that follows */
    ref_call window; /* owns the parameters of the channels from window_begin to window_end */
    size_t window_begin, window_end;
    ref_result chosen; /* by dynamic_quantize; with `y` if the target had the tensor in one call */
    ref_result extremes; /* the `min` and `max` of each channel that it chose from */
    bool reference_chose;

    size_t saturated, nans;
    /* For quantize: the distance from each finite x to the real number that its y stands for. */
    size_t measured;
    double max_error, squared_error;

    bool judged_any;
    size_t differing, excused; /* their elements that differ inside and outside the domain */
    size_t first_differing;
} tensor_run;

/* A multiple of 16, so that a dialect that rounds by position finds the same groups in a piece. */
enum { PIECE_ELEMENTS = 1 << 18 };

/* The call that covers up to `limit` elements from `begin`, which is 0 or the end of the last
 * piece. It borrows the slots of `whole`, until the caller sets its `x` and its parameters. */
ref_call piece_at(const ref_call *whole, size_t begin, size_t limit);

/* How many elements from `index` on have one channel, or else successive ones. */
size_t piece_stretch(const ref_call *piece, size_t index, bool *is_successive);

/* Points a piece at the parameters of `owner`, from channel `first` on. */
void piece_borrow_params(ref_call *piece, const ref_call *owner, size_t first);

/* Allocates `result` and has the target fill it. Anything but an answer sets the run's error. */
outcome run_on_target(tensor_run *run, const ref_call *call, ref_result *result);

/* Reads `x` through and rewinds it. Sets `chosen`, and the quantize that gives the same `y`. If no
 * dialect of quantize does, that call keeps the chooser's variant and has the extremes among its
 * parameters. The reference can work out its elements, but a target cannot be sent it. */
bool dynamic_choose(tensor_run *run);

/* As run_on_target, for a piece of `call`, which may be such a one. */
outcome run_piece_on_target(tensor_run *run, const ref_call *piece, ref_result *result);

/* Names and declares a file for each parameter that the call gives, if --save-params asks. */
bool declare_saved_params(tensor_run *run, const ref_call *call);

void statistics_add(tensor_run *run, const ref_call *piece, const void *y);
bool comparison_add(tensor_run *run, const ref_call *piece, const void *y);

/* Whether so small a part of the elements was judged that their agreement shows next to nothing. */
bool too_few_judged(size_t judged, size_t count);

/* Fails if no mismatch was found, but only because little or nothing was compared. */
bool comparison_is_conclusive(tensor_run *run);

/* Says so if the input was rounded or taken for f32, or if a file was read as bits. */
void print_run_conversions(const tensor_run *run, bool type_was_given);
void print_run_summary(const tensor_run *run);
json_t *run_summary_to_json(const tensor_run *run);

/* The parts of a summary that the block ops share. `unit` names what `count` counts. */
void print_saved_params(const tensor_run *run);
void print_comparison_and_output(const tensor_run *run, size_t count, const char *unit);
void put_comparison(json_t *summary, const tensor_run *run);

#endif
