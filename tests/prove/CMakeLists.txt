add_library(prove_faulty_kernel MODULE faulty_kernel.c)
set_target_properties(prove_faulty_kernel PROPERTIES PREFIX "" OUTPUT_NAME faulty_kernel)
target_link_libraries(prove_faulty_kernel PRIVATE exactq::adapter exactq::shared)

exactq_c_test(steps)
exactq_script_test(diff)
exactq_script_test(prove)
exactq_script_test(whole_sweeps LONG)
