target_sources(spvgen_gen PRIVATE
  axis.c datum.c document.c entry.c name_pattern.c names.c node.c scalar.c selection.c variables.c
  variants.c)
