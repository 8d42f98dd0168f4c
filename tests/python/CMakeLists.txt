# CTest runs these before the first test that needs them, beside the other tests.
set(install ${EXACTQ_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/run environment)
exactq_register_test(environment FALSE ${install})
exactq_register_test(environment-long TRUE ${install} --long)
set_tests_properties(python/environment PROPERTIES FIXTURES_SETUP python COST 1000)
set_tests_properties(python/environment-long PROPERTIES FIXTURES_SETUP python-long COST 1000)

exactq_package_test(command)
exactq_package_test(ops)
exactq_package_test(check)
exactq_package_test(guide)
exactq_package_test(onnx)
exactq_package_test(onnx_runtime LONG)
exactq_package_test(wheel LONG)
