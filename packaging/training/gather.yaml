gather:
  parameter_names_with_default_values:
    DTYPE: float
    STORAGE: buffer
    COMBINE: a + b
  generate_variant_forall:
    STORAGE:
      - VALUE: buffer
      - VALUE: texture3d
    DTYPE:
      - VALUE: half
      - VALUE: float
      - VALUE: int32
      - VALUE: uint8
  shader_variants:
    - NAME: gather_sum
    - NAME: gather_blend
      COMBINE: mix(float(a), float(b), weight)
    - NAME: gather_greater
      COMBINE: "(a > b ? 1 : 0)"
