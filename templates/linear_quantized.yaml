linear_quantized:
  parameter_names_with_default_values:
    BITS: 8
    ROWS: 1
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: linear_int8
    - NAME: linear_int4
      BITS: 4
    # For many rows of x, on a device without cooperative matrices.
    - NAME: linear_int4_rows
      BITS: 4
      ROWS: 4
