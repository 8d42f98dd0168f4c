exactq_script_test(building)
exactq_script_test(coverage)
exactq_script_test(every_target LONG)

# The tests build it themselves. This gives the lint its flags.
add_library(source_kernel OBJECT EXCLUDE_FROM_ALL dequantize.c)
target_link_libraries(source_kernel PRIVATE exactq::adapter)
