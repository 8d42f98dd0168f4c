add_library(check_zoo MODULE zoo.c)
set_target_properties(check_zoo PROPERTIES PREFIX "" OUTPUT_NAME zoo)
target_link_libraries(check_zoo PRIVATE exactq::adapter m)

foreach(name check faults identify libraries)
  exactq_script_test(${name})
endforeach()
exactq_script_test(long_faults LONG)
