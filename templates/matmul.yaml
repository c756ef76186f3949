matmul:
  parameter_names_with_default_values:
    GROUP_X: 16
    GROUP_Y: 16
    TILE_ROWS: 8
    TILE_COLUMNS: 8
    DEPTH: 16
    UNROLL: ""
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: matmul
