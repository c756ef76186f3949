if(NOT TARGET spvgen)
  return()
endif()

spvgen_add_script_test(constants)
