exactq_c_test(input)
target_link_libraries(test_fuzz_input PRIVATE fuzz_engine)

exactq_script_test(run)
exactq_script_test(recipe)
exactq_script_test(known LONG)
exactq_script_test(minimize)
exactq_script_test(planted)
exactq_script_test(fleet LONG)
