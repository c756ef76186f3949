# yaml-language-server: $schema=../schema/project.schema.json
spvgen: 1
prelude: [references.py]  # for the cases
defaults:
  template: true
  for:
    DTYPE: [float, half]
  name: ${STEM}_${DTYPE}
shaders:
  - source: binary.glsl
    for:
      operator, EXPRESSION:
        add: left + right
        sub: left - right
        mul: left * right
        div: left / right
      DTYPE: [float, half]
    name: ${operator}_${DTYPE}

  # The _rows variants are for many rows of x, on a device without cooperative matrices.
  - source: linear_quantized.glsl
    for:
      OPERATOR, BITS, ROWS: [[linear_int8, 8, 1], [linear_int4, 4, 1], [linear_int4_rows, 4, 4]]
      DTYPE: [float, half]
    name: ${OPERATOR}_${DTYPE}

  # The _dot variants are left out when the compiler lacks GL_EXT_integer_dot_product.
  - source: linear_dot.glsl
    for:
      DOT_PRODUCT: [false, true]
      OPERATOR, ROWS: {linear_int4_a8: 1, linear_int4_a8_rows: 4}
      DTYPE: [float, half]
    name: ${OPERATOR}${'_dot' if DOT_PRODUCT else ''}_${DTYPE}
    optional: ${DOT_PRODUCT}

  # The same operators for phones. Where several variants have one key, the first by name is chosen.
  - source: linear_mobile.glsl
    for:
      OPERATOR, BITS, ROWS, BYTE_ACTIVATIONS, DOT_PRODUCT:
        - [linear_int8, 8, 1, false, false]
        - [linear_int4, 4, 1, false, false]
        - [linear_int4_rows, 4, 4, false, false]
        - [linear_int4_a8, 4, 1, true, false]
        - [linear_int4_a8, 4, 1, true, true]
        - [linear_int4_a8_rows, 4, 4, true, false]
        - [linear_int4_a8_rows, 4, 4, true, true]
      DTYPE: [float, half]
    let:
      # The a8 variants without dot products read a texel buffer, which on Mali may be small.
      KEYS: ${['adreno', 'catchall'] + ([] if BYTE_ACTIVATIONS and not DOT_PRODUCT else ['mali'])}
    name: ${OPERATOR}_mobile${'_dot' if DOT_PRODUCT else ''}_${DTYPE}
    optional: ${DOT_PRODUCT}

  - source: linear_fast.glsl
    for: {}
    name: linear_int4_fast_half

  # Cooperative variants are left out when the compiler lacks GL_KHR_cooperative_matrix.
  - source: linear_cooperative.glsl
    optional: true
    vulkan: "1.3"
    for:
      size, BITS, BLOCK_ROWS, BLOCK_COLUMNS, DEPTH:
        - ["", 4, 64, 64, 64]
        - ["", 8, 64, 64, 64]
        - [_large, 4, 128, 128, 32]  # for a thousand rows of x or more
    let: {SUBGROUP_SIZE: 32, SIDE: 16, SUBGROUPS_X: 2, SUBGROUPS_Y: 2}
    name: linear_int${BITS}_cooperative${size}_half

  - source: matmul_cooperative.glsl
    optional: true
    vulkan: "1.3"
    for:
      size, SUBGROUPS_X, BLOCK_COLUMNS, OVERRIDES:
        - ["", 2, 128, true]
        - [_large, 4, 256, false]  # for products with thousands of rows and columns
    let: {SUBGROUP_SIZE: 32, SIDE: 16, SUBGROUPS_Y: 2, BLOCK_ROWS: 128, DEPTH: 32}
    name: matmul_cooperative${size}_half

  - source: matmul.glsl
    let: &matmul
      GROUP_X: 16
      GROUP_Y: 8
      TILE_ROWS: 4
      TILE_COLUMNS: 4
      DEPTH: 16
      UNROLL_DEPTH: false
      VENDOR: catchall

  # For GPUs with registers to spare.
  - source: matmul.glsl
    name: matmul_large_${DTYPE}
    let:
      <<: *matmul
      TILE_ROWS: 8
      TILE_COLUMNS: 8
      UNROLL_DEPTH: true
      VENDOR: nvidia

  - source: [quantize.glsl, rms_norm.glsl, softmax.glsl]

  - source: row_reduce.glsl
    for:
      OPERATION: [sum, mean, max]
      DTYPE: [float, half]
    name: row_${OPERATION}_${DTYPE}

  - source: unary.glsl
    for:
      operator, EXPRESSION:
        relu: max(v, 0.0)
        silu: v / (1.0 + exp(-v))
        # The tanh approximation, written with exp because some drivers' tanh overflows to NaN.
        gelu: v / (1.0 + exp(-1.5957691216 * (v + 0.044715 * v * v * v)))
      DTYPE: [float, half]
      STORAGE: [buffer, texture2d, texture3d]
    name: ${operator}_${DTYPE}${'' if STORAGE == 'buffer' else '_' + STORAGE}
