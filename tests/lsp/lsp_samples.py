"""A small tree of templates and a small project of plain GLSL."""

SCALE = """#version 450
${define_required_extensions("buffer", DTYPE)}
#define PRECISION highp
#define T ${buffer_scalar_type(DTYPE)}
#include "shapes.glslh"
${layout_declare_buffer(B, "w", "t_out", DTYPE)}
${layout_declare_ubo(B, "Shape", "shape")}
layout(push_constant) uniform Block { float alpha, beta; };
void main() {
  const uint index = gl_GlobalInvocationID.x;
  float sum = alpha;
  $for tap in range(TAPS):
    sum += beta * ${tap + 1};
  $if DTYPE == "half":
    sum = min(sum, 65504.0);
  $else:
    sum += float(shape.extent.width);
  for (int index = 0; index < 2; index++) {
    sum += area(index, 2);
  }
  t_out[index] = T(sum + area(shape));
}
"""

TREE = {
    "scale.glsl": SCALE,
    "scale.yaml": """scale:
  parameter_names_with_default_values:
    DTYPE: float
    TAPS: 2
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: scale
    - NAME: scale_wide
      TAPS: 3
""",
    "shapes.glslh": """#ifndef SHAPES
#define SHAPES
struct Extent { int width; int height; };
struct Border { int width; };
struct Shape { Extent extent; Border border; };

// Of a rectangle.
int area(int width, int height) { return width * height; }
int area(const Shape s) { return area(s.extent.width, s.border.width); }
int area(const Extent e) { return e.width; }
#endif
""",
    "other.glsl": '#version 450\n#include "shapes.glslh"\nvoid main() { area(1, 2); }\n',
    "alone.glsl": "#version 450\nvoid area(int a, int b) {}\nvoid main() { area(1, 2); }\n",
}

PROJECT = {
    "spvgen.yaml": """spvgen: 1
prelude: [names.py]
shaders:
  - source: src/copy.comp
    for: {kind: [NARROW, WIDE]}
    name: copy_${lower(kind)}
    define: {"${kind}": 1, COUNT: "${2 if kind == 'NARROW' else 8}"}
""",
    "names.py": "def lower(text):\n    return text.lower()\n",
    "src/copy.comp": """#version 450
#include "../common/types.glsl"
layout(binding = 0) buffer Data { CELL cells[]; } data;
void main() {
#if defined(WIDE) && COUNT * 2 > 8
  data.cells[0].value = vec4(COUNT);
#elif defined(GL_EXT_control_flow_attributes)
  data.cells[0].value = COUNT;
#endif
}
""",
    "common/types.glsl": """struct Narrow { float value; };
struct Wide { vec4 value; };
#ifndef NARROW
#define CELL Wide
#else
#define CELL Narrow
#endif
""",
}


def place(text, marked):
    """The line and character of the | in `marked`, a part of the text."""
    before = text[: text.index(marked.replace("|", "")) + marked.index("|")]
    return before.count("\n"), len(before.split("\n")[-1])


def start_of(found):
    return found["range"]["start"]["line"], found["range"]["start"]["character"]
