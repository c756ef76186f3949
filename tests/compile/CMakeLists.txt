spvgen_add_script_test(validation LABELS configuration)
spvgen_add_script_test(repairs)
if(SPVGEN_WITH_BACKEND)
  spvgen_add_script_test(miscompiles)
endif()
spvgen_add_script_test(identity)
spvgen_add_script_test(options)
spvgen_add_script_test(runaways LABELS threads slow)
spvgen_add_script_test(stages LABELS slow)

# With its own copy of the heap, which has regions in every configuration.
spvgen_add_unit_test(job_heap
  SOURCES test_job_heap.c "${PROJECT_SOURCE_DIR}/gen/compile/job_heap.c" LIBRARIES spvgen_gen)
target_compile_definitions(test_job_heap PRIVATE SPVGEN_JOB_HEAP_REGIONS=1)
