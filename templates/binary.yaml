binary:
  parameter_names_with_default_values:
    EXPRESSION: left + right
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: add
    - NAME: sub
      EXPRESSION: left - right
    - NAME: mul
      EXPRESSION: left * right
    - NAME: div
      EXPRESSION: left / right
