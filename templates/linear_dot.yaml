linear_dot:
  parameter_names_with_default_values:
    OPERATOR: linear_int4_a8
    DOT_PRODUCT: false
    ROWS: 1
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: linear_int4_a8
    - NAME: linear_int4_a8_rows
      OPERATOR: linear_int4_a8_rows
      ROWS: 4
    # These are left out when the compiler lacks GL_EXT_integer_dot_product.
    - NAME: linear_int4_a8_dot
      DOT_PRODUCT: true
      optional: true
    - NAME: linear_int4_a8_rows_dot
      OPERATOR: linear_int4_a8_rows
      DOT_PRODUCT: true
      ROWS: 4
      optional: true
