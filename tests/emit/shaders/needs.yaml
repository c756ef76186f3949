needs:
  parameter_names_with_default_values:
    T: float
    VALUE: data[0] * data[1]
    VK_VERSION: "1.1"
    SUBGROUP_SIZE: 0
  shader_variants:
    - NAME: nothing
    - NAME: nothing_again
    - {NAME: vulkan_1_0, VK_VERSION: "1.0", T: float16_t}
    - {NAME: vulkan_1_3, VK_VERSION: "1.3", T: int8_t}
    - {NAME: bytes, T: int8_t}
    - {NAME: doubles, T: double}
    - {NAME: half_sum, T: float16_t, VALUE: "subgroupAdd(data[0])", SUBGROUP_SIZE: 32}
    - {NAME: half_summed_as_float, T: float16_t, VALUE: "subgroupAdd(float(data[0] * data[1]))"}
    - {NAME: long_vote, T: int64_t, VALUE: "subgroupAllEqual(data[0])"}
    - {NAME: long_atomic, T: int64_t, VALUE: "atomicAdd(data[0], 1L)"}
