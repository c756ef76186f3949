linear_fast:
  parameter_names_with_default_values: {}
  shader_variants:
    - NAME: linear_int4_fast_half
