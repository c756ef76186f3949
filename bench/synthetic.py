"""A generated tree of templates, for benchmarks that are given none."""

from pathlib import Path

VARIANTS_PER_TEMPLATE = 6

HEADER = """\
#ifndef COMMON_GLSLH
#define COMMON_GLSLH

ivec4 to_coordinates(int index, ivec4 sizes) {
  ivec4 coordinates;
  for (int d = 0; d < 4; ++d) {
    coordinates[d] = index % sizes[d];
    index /= sizes[d];
  }
  return coordinates;
}

int to_index(ivec4 coordinates, ivec4 strides) {
  ivec4 terms = coordinates * strides;
  return terms.x + terms.y + terms.z + terms.w;
}

#endif
"""

TEMPLATE = """\
#version 450 core
#define PRECISION ${PRECISION}
#define T ${buffer_scalar_type(DTYPE)}
layout(std430) buffer;
#include "common.glslh"

${layout_declare_tensor(B, "w", "t_out", DTYPE, "buffer")}
${layout_declare_tensor(B, "r", "t_in", DTYPE, "buffer")}
${layout_declare_ubo(B, "ivec4", "sizes", "ivec4", "strides")}
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

void main() {
  ivec4 at = to_coordinates(int(gl_GlobalInvocationID.x), sizes);
  T sum = T(${SEED});
  $for tap in range(TAPS):
    if (at.x + ${tap} < sizes.x) {
      sum += t_in[to_index(at + ivec4(${tap}, 0, 0, 0), strides)] * T(${tap + 2});
    }
  t_out[to_index(at, strides)] = sum;
}
"""

VARIANTS = """\
{name}:
  parameter_names_with_default_values:
    SEED: {seed}
  generate_variant_forall:
    DTYPE: [VALUE: float, VALUE: int32]
    TAPS: [VALUE: 2, VALUE: 4, VALUE: 8]
  shader_variants:
    - NAME: {name}
"""


def write_tree(directory: Path, variant_count: int) -> None:
    """Every variant compiles to a different module."""
    directory.mkdir(parents=True)
    (directory / "common.glslh").write_text(HEADER)
    for number in range(variant_count // VARIANTS_PER_TEMPLATE):
        name = f"filter{number}"
        (directory / f"{name}.glsl").write_text(TEMPLATE)
        (directory / f"{name}.yaml").write_text(VARIANTS.format(name=name, seed=number + 100))
