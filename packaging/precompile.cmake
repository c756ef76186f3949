# Included in SPIRV-Tools' own project. Most of its build goes on reading the same headers again.
cmake_language(DEFER CALL target_precompile_headers SPIRV-Tools-opt
  PRIVATE "${PROJECT_SOURCE_DIR}/source/opt/pch_source_opt.h")
cmake_language(DEFER CALL target_precompile_headers SPIRV-Tools-static
  PRIVATE "${PROJECT_SOURCE_DIR}/source/val/validation_state.h")
