exactq_c_test(generate)
exactq_c_test(domain)
