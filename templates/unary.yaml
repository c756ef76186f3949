unary:
  parameter_names_with_default_values:
    EXPRESSION: max(v, 0.0)
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
    STORAGE:
      - VALUE: buffer
        SUFFIX: ""
      - VALUE: texture2d
      - VALUE: texture3d
  shader_variants:
    - NAME: relu
    - NAME: silu
      EXPRESSION: v / (1.0 + exp(-v))
    # The tanh approximation, written with exp because some drivers' tanh overflows to NaN.
    - NAME: gelu
      EXPRESSION: v / (1.0 + exp(-1.5957691216 * (v + 0.044715 * v * v * v)))
