exactq_script_test(commands)
exactq_script_test(flags)
