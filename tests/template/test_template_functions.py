"""The shader functions and tables, as described in docs/shaders/shader-functions.md."""

import itertools

from template_probe import probe_all

# dtype: image format, prefix, scalar, vector, storage bits, arithmetic type, rank
DTYPES = {
    "double": ("rgba32f", "", "float64_t", "vec", None, "float64", 11),
    "float": ("rgba32f", "", "float", "vec", None, None, 10),
    "half": ("rgba16f", "", "float16_t", "f16vec", 16, "float16", 9),
    "int64": ("rgba32i", "i", "int64_t", "ivec", None, "int64", 8),
    "uint64": ("rgba32ui", "u", "uint64_t", "uvec", None, "int64", 7),
    "int32": ("rgba32i", "i", "int", "ivec", None, None, 6),
    "int": ("rgba32i", "i", "int", "ivec", None, None, 6),
    "uint32": ("rgba32ui", "u", "uint", "uvec", None, None, 5),
    "uint": ("rgba32ui", "u", "uint", "uvec", None, None, 5),
    "int16": ("rgba16i", "i", "int16_t", "i16vec", 16, "int16", 4),
    "uint16": ("rgba16ui", "u", "uint16_t", "u16vec", 16, "int16", 3),
    "int8": ("rgba8i", "i", "int8_t", "i8vec", 8, "int8", 2),
    "uint8": ("rgba8ui", "u", "uint8_t", "u8vec", 8, "int8", 1),
    "bool": ("rgba8ui", "u", "uint8_t", "u8vec", 8, "int8", 1),
}


def check(cases):
    results = probe_all([f"${{{expression}}}" for expression in cases])
    assert {e: r.get("text", r) for e, r in zip(cases, results)} == {
        expression: text + "\n" for expression, text in cases.items()}


def test_type_names():
    for dtype, (image_format, prefix, scalar, vector, *_) in DTYPES.items():
        component = {"": "float", "i": "int", "u": "uint"}[prefix]
        check({
            f"IMAGE_FORMAT[{dtype!r}]": image_format,
            f"IMAGE_T[2][{dtype!r}]": f"{prefix}image2D",
            f"IMAGE_T[3][{dtype!r}]": f"{prefix}image3D",
            f"SAMPLER_T[2][{dtype!r}]": f"{prefix}sampler2D",
            f"SAMPLER_T[3][{dtype!r}]": f"{prefix}sampler3D",
            f"buffer_scalar_type(dtype={dtype!r})": scalar,
            f"buffer_gvec_type({dtype!r}, 1)": scalar,
            f"buffer_gvec_type({dtype!r}, n=3)": f"{vector}3",
            f"texel_type({dtype!r})": f"{prefix}vec4",
            f"accum_vec_type({dtype!r})": f"{prefix}vec4",
            f"gvec_type({dtype!r}, n=1)": f"{prefix}vec1",
            f"texel_component_type({dtype!r})": component,
            f"accum_scalar_type({dtype!r})": component,
            f"texel_load_type({dtype!r}, 'BUFFER')": f"{vector}4",
            f"texel_load_type({dtype!r}, storage_type='other')": f"{prefix}vec4",
            f"texel_load_component_type({dtype!r}, 'buffer')": scalar,
            f"texel_load_component_type({dtype!r}, 'texture2d')": component,
        })


def test_precision_ranks():
    def higher(a, b):
        name = a if DTYPES[a][6] >= DTYPES[b][6] else b
        return {"int": "int32", "uint": "uint32"}.get(name, name)

    check({f"get_higher_precision_dtype({a!r}, dtype_b={b!r})": higher(a, b)
           for a, b in itertools.product(DTYPES, repeat=2)})


def test_extensions():
    cases = {}
    for dtype, (*_, bits, name, _) in DTYPES.items():
        storage = f"#extension GL_EXT_shader_{bits}bit_storage : require\n" if bits else ""
        arithmetic = f"#extension GL_EXT_shader_explicit_arithmetic_types_{name} : require\n"
        arithmetic = arithmetic if name else ""
        cases[f"define_explicit_type_extensions({dtype!r})"] = "\n" + arithmetic
        cases[f"define_required_extensions('texture3d', {dtype!r})"] = "\n"
        cases[f"define_required_extensions('Buffer', dtypes=[{dtype!r}, 'x', {dtype!r}])"] = (
            "\n" + (storage + arithmetic) * 2)
    check(cases)


def test_small_functions():
    check({
        "buffer_scalar_type('vec4')": "vec4_t",
        "buffer_scalar_type('mine')": "mine",
        "buffer_gvec_type('half', True)": "float16_t",
        "buffer_gvec_type('half', '1')": "f16vec1",
        "get_higher_precision_dtype('mine', 'mine')": "mine",
        "get_pos[3]('p')": "p",
        "get_pos[2](pos='p')": "p.xy",
        "define_active_storage_type('buffer')": "#define USING_BUFFER",
        "define_active_storage_type('TEXTURE3D')": "#define USING_TEXTURE3D",
        "define_active_storage_type('texture2d')": "#define USING_TEXTURE2D",
        "macro_define('DTYPE')": "#define DTYPE half",
        "[B, C]": "[[0], [3]]",
    })


def test_declarations():
    buffer = "\nlayout(set = 0, binding = {}) buffer {} restrict {} tBuffer {{\n    {} t[];\n}};\n"
    check({
        "layout_declare_buffer(B, 'r', 't', 'half')":
            buffer.format(0, "PRECISION", "readonly", "float16_t"),
        "layout_declare_buffer(4, None, 't', 'int8', 'lowp', False, 2)":
            buffer.format(4, "lowp", "", "i8vec2"),
        "layout_declare_buffer('S', 'RW', 't', 'Mine', vec_size=1)":
            buffer.format("S", "PRECISION", "", "Mine"),
        "layout_declare_tensor(1, 'w', 't', 'uint', 'buffer', False, 'lowp')":
            buffer.format(1, "lowp", "writeonly", "uvec4"),
        "layout_declare_image(2, 'w', 't', 'int8')":
            "layout(set = 0, binding = 2, rgba8i) uniform PRECISION restrict writeonly iimage3D t;",
        "layout_declare_tensor(B, 'rw', 't', 'half', 'texture2d')":
            "layout(set = 0, binding = 0, rgba16f) uniform PRECISION restrict  image2D t;",
        "layout_declare_sampler(B, 'any', 't', 'bool', 'lowp', 'any', 2)":
            "layout(set = 0, binding = 0) uniform lowp usampler2D t;",
        "layout_declare_tensor(B, 'R', 't', 'float', storage_type='texture3d')":
            "layout(set = 0, binding = 0) uniform PRECISION sampler3D t;",
        "layout_declare_ubo(B, 'int', 'a', 'vec2', 'b', precision='lowp')":
            "\nlayout(set = 0, binding = 0) uniform lowp restrict readonly a_b_UBO {\n"
            "  int a;\n  vec2 b;\n};",
        "layout_declare_spec_const(C, 'int', 'a', 0)": "layout(constant_id = 3) const int a = 0;",
        "layout_declare_spec_const(9, 'bool', 'a')": "layout(constant_id = 9) const bool a;",
    })


def test_every_declaration_advances_a_counter():
    calls = ["buffer(B, 'r', 't', 'int')", "image(B, 'w', 't', 'int')", "ubo(B)",
             "sampler(B, 'r', 't', 'int')", "tensor(B, 'r', 't', 'int', 'buffer')",
             "spec_const(B, 'int', 't')"]
    check({f"layout_declare_{call} and B": "[1]" for call in calls})


def test_bad_arguments_are_named():
    cases = {
        "texel_type('Half')": "'Half'",
        "buffer_scalar_type('')": "''",
        "buffer_gvec_type('mine', 2)": "'mine'",
        "get_higher_precision_dtype('half', 'mine')": "'mine'",
        "IMAGE_T[4]": "4",
        "define_active_storage_type('image')": "'image'",
        "define_required_extensions('buffer', ('half', 'int8'))": "tuple",
        "define_explicit_type_extensions(('half',))": "tuple",
        "define_required_extensions('half')": "'dtypes'",
        "macro_define('MISSING')": "'MISSING'",
        "layout_declare_buffer(B, 'x', 't', 'int')": "'x'",
        "layout_declare_buffer(B, 'r', 't', 'mine')": "'mine'",
        "layout_declare_buffer([], 'r', 't', 'int')": "out of range",
        "layout_declare_image(B, 'w', 't', 'int', image_ndim=1)": "2 or 3",
        "layout_declare_tensor(B, 'r', 't', 'int', 'texture1d')": "'texture1d'",
        "layout_declare_tensor(B, None, 't', 'int', 'texture3d')": "None",
        "layout_declare_ubo(B, 'int', 'a', 'vec2')": "'vec2'",
        "layout_declare_spec_const(C, 'half', 'a')": "'half'",
    }
    results = probe_all([f"${{{expression}}}" for expression in cases])
    for (expression, named), result in zip(cases.items(), results):
        assert named in result.get("error", ""), expression
