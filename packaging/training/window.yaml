window:
  parameter_names_with_default_values:
    DTYPE: float
    TILE: 4
    ZERO: 0
    REDUCE: none
  generate_variant_forall:
    DTYPE:
      - VALUE: half
      - VALUE: float
    TILE:
      - RANGE: [1, 4]
  shader_variants:
    - NAME: window
    - NAME: window_shared
      REDUCE: shared
      ZERO: 8
    - NAME: window_subgroup
      REDUCE: subgroup
