add_executable(proofs_in_domain in_domain.c)
set_target_properties(proofs_in_domain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proofs_in_domain PRIVATE oracle)

# The proofs only read the harness. Compiling it shows at once when the library has outgrown it.
add_library(proofs_harness OBJECT ${PROJECT_SOURCE_DIR}/scripts/proofs/harness.c)
target_include_directories(proofs_harness PRIVATE ${PROJECT_SOURCE_DIR}/optimized
                           ${PROJECT_SOURCE_DIR}/optimized/include)
target_compile_definitions(proofs_harness PRIVATE PROVED_KERNELS=exactq_scalar_kernels)

exactq_package_test(terms)
exactq_package_test(meanings)
exactq_package_test(all_parameters)
exactq_package_test(library)
exactq_package_test(styles LONG)
exactq_package_test(preconditions LONG)
