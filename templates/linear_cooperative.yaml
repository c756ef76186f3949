linear_cooperative:
  # Left out when the compiler lacks GL_KHR_cooperative_matrix.
  optional: true
  parameter_names_with_default_values:
    VK_VERSION: "1.3"
    BITS: 4
    SUBGROUP_SIZE: 32
    SIDE: 16
    SUBGROUPS_X: 2
    SUBGROUPS_Y: 2
    BLOCK_ROWS: 64
    BLOCK_COLUMNS: 64
    DEPTH: 64
  shader_variants:
    - NAME: linear_int4_cooperative_half
    - NAME: linear_int8_cooperative_half
      BITS: 8
    # For a thousand rows of x or more.
    - NAME: linear_int4_cooperative_large_half
      BLOCK_ROWS: 128
      BLOCK_COLUMNS: 128
      DEPTH: 32
