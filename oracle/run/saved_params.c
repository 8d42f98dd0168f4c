#include "run/run.h"
#include "system/files.h"

#include <string.h>

bool declare_saved_params(tensor_run *run, const ref_call *call) {
    for (ref_field slot = 0; run->save_params && slot < REF_X; slot++) {
        if (!ref_gives(call, slot))
            continue;
        const char *name = ref_field_of(slot)->name;
        char *path = allocate(strlen(run->save_params) + strlen(name) + sizeof "..npy", 1);
        sprintf(path, "%s.%s.npy", run->save_params, name);
        run->saved_param_paths[slot] = path;
        if (!output_declare("--save-params", path, &run->error))
            return false;
    }
    return true;
}
