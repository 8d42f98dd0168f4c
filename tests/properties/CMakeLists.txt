exactq_c_test(properties SOURCES every_target.c)
exactq_c_test(every_value SOURCES every_target.c every_value.c)
exactq_c_test(at_length LONG SOURCES every_target.c every_value.c)
