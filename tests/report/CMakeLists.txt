exactq_script_test(gates)
exactq_script_test(readers)
exactq_script_test(site)
