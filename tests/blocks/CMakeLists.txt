exactq_script_test(judging)
exactq_script_test(block_faults LONG)
exactq_script_test(block_files)
exactq_package_test(gguf)
