row_reduce:
  parameter_names_with_default_values: {}
  generate_variant_forall:
    OPERATION:
      - VALUE: sum
      - VALUE: mean
      - VALUE: max
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: row
