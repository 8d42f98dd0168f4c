exactq_script_test(layers)
exactq_script_test(layer_faults LONG)
