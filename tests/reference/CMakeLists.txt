exactq_c_test(edges)
exactq_c_test(elements)
exactq_c_test(refusals)
exactq_c_test(storage)

find_package(Threads REQUIRED)
target_link_libraries(test_reference_elements PRIVATE Threads::Threads)
