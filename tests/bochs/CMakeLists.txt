exactq_script_test(avx512 LONG)
