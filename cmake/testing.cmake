pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# Debian's interpreter, which sees the Python packages that apt installs.
find_program(EXACTQ_PYTHON python3 HINTS /usr/bin REQUIRED)

# Tests are named FOLDER/NAME. A LONG one runs only in `make test-long`, or with `ctest -C long`.
function(exactq_register_test name long)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME suite)
  set(only "")
  if(long)
    set(only CONFIGURATIONS long)
  endif()
  add_test(NAME ${suite}/${name} COMMAND ${ARGN} ${only} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite}/${name} PROPERTIES
    ENVIRONMENT "EXACTQ_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
  if(long)
    set_tests_properties(${suite}/${name} PROPERTIES LABELS long TIMEOUT 3600)
  endif()
endfunction()

# exactq_c_test(NAME [LONG] [SOURCES more.c...]) builds test_NAME.c with cmocka and the oracle.
function(exactq_c_test name)
  cmake_parse_arguments(ARG LONG "" SOURCES ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME suite)
  set(program test_${suite}_${name})
  add_executable(${program} test_${name}.c ${ARG_SOURCES})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${program} PRIVATE oracle PkgConfig::CMOCKA)
  exactq_register_test(${name} ${ARG_LONG} ${program})
endfunction()

# exactq_script_test(NAME [LONG]) runs test_NAME.py, which drives the built programs, with pytest.
function(exactq_script_test name)
  cmake_parse_arguments(ARG LONG "" "" ${ARGN})
  exactq_register_test(${name} ${ARG_LONG} ${EXACTQ_PYTHON} -m pytest -q -p no:cacheprovider
                       ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
endfunction()

# exactq_package_test(NAME [LONG]) runs test_NAME.py, which uses the Python package, among the
# packages of tests/requirements.txt. A LONG one has those of tests/requirements-long.txt.
function(exactq_package_test name)
  cmake_parse_arguments(ARG LONG "" "" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME suite)
  set(environment python)
  if(ARG_LONG)
    set(environment python-long)
  endif()
  set(EXACTQ_PYTHON ${PROJECT_BINARY_DIR}/${environment}/bin/python)
  exactq_script_test(${name} ${ARGN})
  set_tests_properties(${suite}/${name} PROPERTIES FIXTURES_REQUIRED ${environment})
endfunction()
