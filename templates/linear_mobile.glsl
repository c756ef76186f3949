/*
 * A linear kernel for phones. It takes the same arguments as ${OPERATOR}_${DTYPE}, and
 * divides the work as linear.glslh does.
 *
 * A phone's GPU hides the wait for memory only while a kernel uses few registers, so this one holds
 * few weights at a time. It needs no subgroup operation. It is fast when k and `group_size` are
 * multiples of 16.
 * Dispatch {n / 4, m / ${ROWS}} workgroups, rounded up. Any other number also works.
 *
 * REGISTER_FOR = ('${OPERATOR}_${DTYPE}', ${KEYS})
 */
#version 450 core
$WEIGHTS = 3 if BYTE_ACTIVATIONS else 2
$WORDS = 2 if ROWS == 1 else 1
#extension GL_EXT_control_flow_attributes : require
$if DOT_PRODUCT:
  #extension GL_EXT_integer_dot_product : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}

layout(local_size_x = 64, local_size_x_id = 0) in;

${layout_declare_buffer(0, "w", "y", DTYPE)}
$if BYTE_ACTIVATIONS:
  layout(set = 0, binding = 1) readonly buffer XLevels { ivec2 x_levels[]; };
  $if DOT_PRODUCT:
    layout(set = 0, binding = 2) readonly buffer XScales { float x_scales[]; };
    #define X_SCALE(block) x_scales[block]
  $else:
    // A texel buffer, since Android promises only four storage buffers.
    layout(set = 0, binding = 2, r32f) readonly uniform highp imageBuffer x_scales;
    #define X_SCALE(block) imageLoad(x_scales, int(block)).x
$else:
  ${layout_declare_buffer(1, "r", "x", DTYPE)}
  ${layout_declare_buffer(1, "r", "x_quads", DTYPE, is_scalar_array=False)}
layout(set = 0, binding = ${WEIGHTS}) readonly buffer Weights { int weights[]; };
$if WORDS == 2:
  layout(set = 0, binding = ${WEIGHTS}) readonly buffer WeightPairs { ivec2 weight_pairs[]; };
${layout_declare_buffer(WEIGHTS + 1, "r", "scales", DTYPE)}

layout(push_constant) uniform Linear {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

const uint BITS = ${BITS};
const uint ROWS = ${ROWS};
const uint WORDS = ${WORDS}; // in a piece: what an invocation takes of a row of w at a time
const uint PER_WORD = 32 / BITS;
const uint PER_PIECE = WORDS * PER_WORD;

// The rows of x and of w that the tile needs. Past an edge the last one repeats.
uint x_rows[ROWS];
uvec4 w_rows;
vec4 sums[ROWS];
shared vec4 partials[gl_WorkGroupSize.x * ROWS];

vec4 load_scales(uint depth) {
  const uvec4 at = w_rows * ((k + group_size - 1) / group_size) + depth / group_size;
  return vec4(scales[at.x], scales[at.y], scales[at.z], scales[at.w]);
}

vec4 levels(uvec4 words, uint index) {
  return vec4(bitfieldExtract(ivec4(words), int(index * BITS), int(BITS)));
}

uvec4 load_words(uvec4 at) {
  return uvec4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}

// Piece `i` of the four rows of w, word by word.
uvec4[WORDS] load_pieces(uint i) {
  const uvec4 at = w_rows * (k / PER_PIECE) + i;
  $if WORDS == 2:
    const uvec4 first = uvec4(weight_pairs[at.x], weight_pairs[at.y]);
    const uvec4 second = uvec4(weight_pairs[at.z], weight_pairs[at.w]);
    return uvec4[](uvec4(first.xz, second.xz), uvec4(first.yw, second.yw));
  $else:
    return uvec4[](load_words(at));
}

// The four elements of x from the one at `at`, which is a multiple of 4.
vec4 load_quad(uint at) {
  $if BYTE_ACTIVATIONS:
    const ivec2 octet = x_levels[at / 8] >> (at % 8 * 4);
    return X_SCALE(at / 32) * vec4(ivec4(octet << 24, octet << 16) >> 24);
  $else:
    return vec4(x_quads[at / 4]);
}

$if DOT_PRODUCT:
  // Adreno 740 has no instruction for two signed bytes, so the weights count up from their lowest.
  ivec4 dots(int x_word, uvec4 words) {
    words = (words ^ 0x08080808u) & 0x0f0f0f0fu;
    return ivec4(dotPacked4x8EXT(x_word, words.x), dotPacked4x8EXT(x_word, words.y),
                 dotPacked4x8EXT(x_word, words.z), dotPacked4x8EXT(x_word, words.w));
  }

  void add_piece(uint i) {
    const uvec4 words[WORDS] = load_pieces(i);
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      const uint first = (x_rows[row] * (k / PER_PIECE) + i) * WORDS;
      ivec4 products = ivec4(0);
      int excess = 0;
      [[unroll]] for (uint word = 0; word < WORDS; word++) {
        const ivec2 octet = x_levels[first + word];
        products += dots(octet.x, words[word]);
        products += dots(octet.y, words[word] >> 4);
        excess += dotPacked4x8EXT(octet.x, 0x08080808u);
        excess += dotPacked4x8EXT(octet.y, 0x08080808u);
      }
      sums[row] += load_scales(i * PER_PIECE) * (X_SCALE(first / 4) * vec4(products - excess));
    }
  }
$else:
  void add_piece(uint i) {
    const uvec4 words[WORDS] = load_pieces(i);
    $if ROWS == 1:
      vec4 products = vec4(0.0);
      [[unroll]] for (uint at = 0; at < PER_PIECE; at += 4) {
        const vec4 values = load_quad((x_rows[0] * (k / PER_PIECE) + i) * PER_PIECE + at);
        [[unroll]] for (uint j = 0; j < 4; j++) {
          products += values[j] * levels(words[at / PER_WORD], at % PER_WORD + j);
        }
      }
      sums[0] += load_scales(i * PER_PIECE) * products;
    $else:
      // Scaling the weights first spares a second set of sums.
      const vec4 scale = load_scales(i * PER_PIECE);
      [[dont_unroll]] for (uint at = 0; at < PER_PIECE; at += 4) {
        vec4 values[ROWS];
        [[unroll]] for (uint row = 0; row < ROWS; row++) {
          values[row] = load_quad((x_rows[row] * (k / PER_PIECE) + i) * PER_PIECE + at);
        }
        [[unroll]] for (uint j = 0; j < 4; j++) {
          const vec4 scaled = scale * levels(words[0], at + j);
          [[unroll]] for (uint row = 0; row < ROWS; row++) {
            sums[row] += values[row][j] * scaled;
          }
        }
      }
  }

// For any size.
void add_element(uint at) {
  const uvec4 words = load_words(w_rows * ((k + PER_WORD - 1) / PER_WORD) + at / PER_WORD);
  const vec4 scaled = load_scales(at) * levels(words, at % PER_WORD);
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    const uint i = x_rows[row] * k + at;
    $if BYTE_ACTIVATIONS:
      const int level = bitfieldExtract(x_levels[i / 8][i % 2], int(i % 8 / 2 * 8), 8);
      sums[row] += X_SCALE(i / 32) * float(level) * scaled;
    $else:
      sums[row] += float(x[i]) * scaled;
  }
}

void make_tile(uint top, uint left) {
  const uint id = gl_LocalInvocationID.x;
  const uint size = gl_WorkGroupSize.x;
  w_rows = min(left + uvec4(0, 1, 2, 3), n - 1);
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    x_rows[row] = min(top + row, m - 1);
    sums[row] = vec4(0.0);
  }
  if (k % PER_PIECE == 0 && group_size % PER_PIECE == 0) {
    [[dont_unroll]] for (uint i = id; i < k / PER_PIECE; i += size) {
      add_piece(i);
    }
  } else {
    [[dont_unroll]] for (uint at = id; at < k; at += size) {
      add_element(at);
    }
  }
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    partials[id * ROWS + row] = sums[row];
  }
  barrier();
  [[dont_unroll]] for (uint count = size; count > 1; count = (count + 1) / 2) {
    [[dont_unroll]] for (uint i = id; i < count / 2 * ROWS; i += size) {
      partials[i] += partials[i + (count + 1) / 2 * ROWS];
    }
    barrier();
  }
  [[dont_unroll]] for (uint i = id; i < 4 * ROWS; i += size) {
    if (top + i / 4 < m && left + i % 4 < n) {
      y[(top + i / 4) * n + left + i % 4] = SCALAR(partials[i / 4][i % 4]);
    }
  }
  barrier();
}

void main() {
  const uvec2 first = gl_WorkGroupID.xy * uvec2(4, ROWS);
  const uvec2 step = gl_NumWorkGroups.xy * uvec2(4, ROWS);
  [[dont_unroll]] for (uint top = first.y; top < m; top += step.y) {
    [[dont_unroll]] for (uint left = first.x; left < n; left += step.x) {
      make_tile(top, left);
    }
  }
}
