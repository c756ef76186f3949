#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint SIDE = 16;
layout(binding = 0) writeonly buffer Y { ${SUM} y[]; };

void main() {
  coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA> a =
      coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA>(2.0);
  coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB> b =
      coopmat<float16_t, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB>(3.0);
  coopmat<${SUM}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator> c =
      coopmat<${SUM}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>(1.0);
  coopMatStore(coopMatMulAdd(a, b, c), y, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
}
