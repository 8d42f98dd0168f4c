#include "check/blocks/blocks.h"

bool stretch_blocks(rng *random, const generator_options *options, const ref_call *answered,
                    size_t elements, ref_call *stretched) {
    const size_t length = ref_block_format_of(answered->format)->length;
    const size_t count = elements / length + 1 + rng_below(random, 20);
    if (count * length > options->within.max_elements)
        return false;
    *stretched = call_of_blocks(answered, count);
    generate_values(random, options->inside_domain, stretched);
    generate_within_bounds(random, options, stretched);
    if (options_allow(options, stretched))
        return true;
    call_free(stretched);
    return false;
}
