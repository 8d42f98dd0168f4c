exactq_c_test(compare)
exactq_c_test(json)
exactq_c_test(lines)
