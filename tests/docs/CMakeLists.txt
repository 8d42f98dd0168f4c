exactq_script_test(pages)
