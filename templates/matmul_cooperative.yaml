matmul_cooperative:
  # Left out when the compiler lacks GL_KHR_cooperative_matrix.
  optional: true
  parameter_names_with_default_values:
    VK_VERSION: "1.3"
    SUBGROUP_SIZE: 32
    SIDE: 16
    SUBGROUPS_X: 2
    SUBGROUPS_Y: 2
    BLOCK_ROWS: 128
    BLOCK_COLUMNS: 128
    DEPTH: 32
    OVERRIDES: true
  shader_variants:
    - NAME: matmul_cooperative_half
    # For products with thousands of rows and columns.
    - NAME: matmul_cooperative_large_half
      SUBGROUPS_X: 4
      BLOCK_COLUMNS: 256
      OVERRIDES: false
