foreach(name clean frameworks install_packages prove_script targets)
  exactq_script_test(${name})
endforeach()
