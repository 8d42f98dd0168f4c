exactq_c_test(generate)
