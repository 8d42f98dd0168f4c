exactq_c_test(pieces)
exactq_script_test(run)
exactq_script_test(gibibyte LONG)
