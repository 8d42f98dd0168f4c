exactq_script_test(layers)
