spvgen_add_script_test(conformance LABELS windows)
# In two halves, which run side by side: under wine, every start of the program is slow.
spvgen_add_script_test(line_endings SELECT "not utf" LABELS windows)
spvgen_add_script_test(line_endings_utf SCRIPT line_endings SELECT "utf" LABELS windows)
