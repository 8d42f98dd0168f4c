exactq_c_test(formulas SOURCES rig.c)
exactq_c_test(planning)

include(../foreign/foreign.cmake)
exactq_foreign_test(planning)
