exactq_script_test(pages)
# The page of commands has those of the Python package too.
set_tests_properties(docs/pages PROPERTIES FIXTURES_REQUIRED python)
