exactq_script_test(building)
exactq_script_test(coverage)
exactq_script_test(every_target LONG)
