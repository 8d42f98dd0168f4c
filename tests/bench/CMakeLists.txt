exactq_script_test(harness)
exactq_script_test(small)
exactq_script_test(run LONG)
