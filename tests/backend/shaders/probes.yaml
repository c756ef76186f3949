# Small shaders that each exercise one thing that the backend binds, checks or chooses by.
probe:
  parameter_names_with_default_values:
    PROBE: ADD
    VK_VERSION: "1.1"
    SUBGROUP_SIZE: null
  shader_variants:
    - {NAME: accumulate, PROBE: ADD}
    - {NAME: uniforms, PROBE: UNIFORMS}
    - {NAME: constants, PROBE: CONSTANTS}
    - {NAME: constants_1_3, PROBE: CONSTANTS, VK_VERSION: "1.3"}
    - {NAME: two_sets, PROBE: SETS}
    - {NAME: sample_image, PROBE: SAMPLE}
    - {NAME: sample_separately, PROBE: SEPARATE}
    - {NAME: sample_integers, PROBE: INTEGERS}
    - {NAME: paint, PROBE: PAINT}
    - {NAME: short_push, PROBE: SHORT_PUSH}
    - {NAME: wide_constant, PROBE: WIDE}
    - {NAME: subgroup_8, PROBE: SUBGROUP, SUBGROUP_SIZE: 8}
    - {NAME: subgroup_8_1_3, PROBE: SUBGROUP, SUBGROUP_SIZE: 8, VK_VERSION: "1.3"}
    - {NAME: subgroup_32, PROBE: SUBGROUP, SUBGROUP_SIZE: 32}
    - {NAME: subgroup_256, PROBE: SUBGROUP, SUBGROUP_SIZE: 256}
    - {NAME: nothing, PROBE: NOTHING}
    - {NAME: too_much_shared, PROBE: SHARED}
    - {NAME: too_much_push, PROBE: PUSH}
    - {NAME: texel_buffer, PROBE: TEXELS}
    - {NAME: memory_model, PROBE: MODEL}
    - {NAME: device_barrier, PROBE: BARRIER}
    - {NAME: clustered, PROBE: CLUSTERED}

operator:
  parameter_names_with_default_values:
    OPERATOR: pick
    KEYS: [catchall]
    NEEDS_DOUBLES: false
  shader_variants:
    - NAME: pick_any
    - {NAME: pick_phone, KEYS: [adreno, MALI]}
    - {NAME: pick_nvidia, KEYS: [nvidia], NEEDS_DOUBLES: true}
    - {NAME: forced, OPERATOR: force, KEYS: [override], NEEDS_DOUBLES: true}
    - {NAME: force_phone, OPERATOR: force, KEYS: [adreno]}

cooperative:
  optional: true
  parameter_names_with_default_values:
    SUM: float
    VK_VERSION: "1.1"
  shader_variants:
    - NAME: cooperative_mixed
    - {NAME: cooperative_mixed_1_3, VK_VERSION: "1.3"}
    - {NAME: cooperative_halves, SUM: float16_t}

impossible:
  optional: true
  parameter_names_with_default_values: {}
  shader_variants:
    - NAME: left_out
