matmul:
  parameter_names_with_default_values:
    GROUP_X: 16
    GROUP_Y: 8
    TILE_ROWS: 4
    TILE_COLUMNS: 4
    DEPTH: 16
    UNROLL_DEPTH: false
    VENDOR: catchall
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: matmul
    # For GPUs with registers to spare.
    - NAME: matmul_large
      TILE_ROWS: 8
      TILE_COLUMNS: 8
      UNROLL_DEPTH: true
      VENDOR: nvidia
