linear_quantized:
  parameter_names_with_default_values:
    BITS: 8
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: linear_int8
    - NAME: linear_int4
      BITS: 4
