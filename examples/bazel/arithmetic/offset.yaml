offset:
  parameter_names_with_default_values:
    T: float
  generate_variant_forall:
    T:
      - VALUE: float
      - VALUE: double
  shader_variants:
    - NAME: offset
