exactq_c_test(formulas SOURCES classes.c rig.c)
exactq_c_test(planning)

include(../foreign/foreign.cmake)
exactq_foreign_test(planning)
