/* One layer of a model, with the values of one run, in each dialect in turn. The Python package
 * reads the model, and sends its layers to `exactq serve-layers`. */
#ifndef ORACLE_MODEL_MODEL_H
#define ORACLE_MODEL_MODEL_H

#include "case/json.h"

/* One output of an op with weights, and its sum without the bias. */
typedef struct output_sum {
    double sum;
    size_t output;
} output_sum;

typedef struct model_layer {
    ref_call call; /* in the dialect that layer_use last chose */
    bool has_activation;
    ref_interval activation; /* in real numbers */
    bool accumulates_only;   /* its output is the i32 sums */
    output_sum *sums;        /* channel after channel, each in rising order; NULL until needed */
} model_layer;

/* layer.c ------------------------------------------------------------------------------------ */

/* Reads a request's `case`, which has no dialect, and `activation` and `accumulates_only`. `data`
 * holds `x` and then `w`. It fails if no dialect accepts the call. */
bool layer_read(const json_t *request, const char *data, size_t size, model_layer *layer,
                message *error);
void layer_free(model_layer *layer);

/* Changes the dialect, and with it the activation's clamp. False if it refuses the call. */
bool layer_use(model_layer *layer, const ref_variant *variant);

/* The same for the dialect that the runtime uses. */
bool layer_use_runtime(model_layer *layer, const ref_runtime *runtime);

/* evaluate.c --------------------------------------------------------------------------------- */

ref_result layer_allocate_result(const model_layer *layer);

/* If `theirs` is not NULL, it may stop once `result` differs from it. */
void layer_evaluate(model_layer *layer, const ref_result *result, const ref_tensor *theirs);

/* Whether the dialect's upstream promises a result. */
bool layer_in_domain(model_layer *layer);

/* judge.c ------------------------------------------------------------------------------------ */

/* The names of the dialects that give `theirs`, which may lack the slots other than `y`. */
json_t *layer_matches(model_layer *layer, const ref_result *theirs);

/* How `theirs` differs from the nearest dialect. The earlier in `preferred` wins a tie. This may
 * change the layer, which must then be read anew. */
json_t *layer_mismatch(model_layer *layer, const ref_result *theirs, const json_t *preferred,
                       bool with_case);

/* parameters.c and hazards.c ----------------------------------------------------------------- */

/* A factor in fixed point. */
typedef struct split_factor {
    double multiplier, shift;
} split_factor;

/* The last factor that the dialect derives for a channel. Its multiplier is -1 if there is none. */
split_factor layer_factor(const model_layer *layer, size_t channel);

/* The weight of a channel at one place of its filter, in an op with weights. */
double layer_weight(const model_layer *layer, size_t channel, size_t place);

/* The least and the greatest accumulator that any input gives a channel. */
ref_interval layer_accumulators(const model_layer *layer, size_t channel);

/* What the dialect derives from the scales and the weights. */
json_t *layer_parameters(const model_layer *layer);

/* `bias_scales` is a list of one number, of one for each channel, or NULL. */
json_t *layer_hazards(const model_layer *layer, const json_t *bias_scales);

#endif
