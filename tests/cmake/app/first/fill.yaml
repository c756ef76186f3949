fill:
  parameter_names_with_default_values:
    WIDTH: 1
  shader_variants:
    - NAME: narrow
    - NAME: wide
      WIDTH: 8
