"""Which file an #include finds, with either compiler."""

import pytest
from shaders import build, glslc, needs_shaderc, shader
from support import GLSLC, write_tree


@pytest.fixture(params=[pytest.param([], marks=needs_shaderc), ["--use-glslc", "--glslc", GLSLC]])
def compiler(request):
    return request.param


def test_the_order_of_search(tmp_path, compiler):
    includes = ['#include "./one.h"', '# include "two.h"', "#include <sub/three.h>"]
    plain_includes = ['#include "b.inc"', '#include "../deep/one.h"']
    files = {
        "src/template.glsl": shader("ONE + TWO + THREE", *includes),
        "src/deep/one.h": "#define ONE ${0 + 1}\n",
        "first/one.h": "#error the tree comes before -I for a template\n",
        "first/two.h": "#define TWO 20\n",
        "second/two.h": "#error the first -I wins\n",
        "second/sub/three.h": '#include "two.h"\n#include "../four.h"\n',
        "second/sub/two.h": "#define THREE (300 + FOUR)\n",
        "second/four.h": "#define FOUR 4000\n",
        "src/plain/plain.comp": shader("BESIDE + ONE", *plain_includes),
        "src/plain/b.inc": "#define BESIDE 50\n",
        "first/b.inc": "#error a plain shader looks beside itself first\n",
    }
    write_tree(tmp_path, files)
    build(tmp_path, "-I", "first", "-I", "second", *compiler)
    for name, value in [("template", "1 + 20 + (300 + 4000)"), ("plain", "50 + 1")]:
        assert (tmp_path / f"out/{name}.spv").read_bytes() == glslc(tmp_path, shader(value), "-O")


def test_a_plain_header_need_not_be_a_valid_template(tmp_path, compiler):
    files = {"a.comp": shader("GLINT", '#include "g.glsl"'), "g.glsl": "#define GLINT 3\n"}
    write_tree(tmp_path / "src", files)
    build(tmp_path, *compiler)
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(3), "-O")
    write_tree(tmp_path / "src", {"b.glsl": shader(1, '#include "g.glsl"')})
    assert "src/g.glsl:1" in build(tmp_path, *compiler, status=1).stderr


@pytest.mark.parametrize("header", ["g.glsl", "elsewhere/g.glsl"])
@pytest.mark.parametrize("text", ["/* LINT */ #define X 3", "#define X 3 // C:\\new"])
def test_a_dollar_in_a_comment_does_not_make_a_template(tmp_path, header, text):
    source = shader("X", '#include "g.glsl"', "#ifndef X", "#define X 4", "#endif")
    write_tree(tmp_path / "src", {"a.comp": source, header: f"// $Id$\n{text}\n"})
    build(tmp_path, "--glslc", GLSLC)
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(3), "-O")


def test_an_error_in_a_nested_header_has_its_line_and_chain(tmp_path, compiler):
    files = {
        "a.glsl": shader(1, "$if True:", '  #include "outer.h"'),
        "outer.h": '$for i in range(3):\n  // ${i}\n#include "inner.h"\n',
        "inner.h": "$x = 1\n$y = 2\nint f() { return ${'mis' + 'spelt'}; }\n",
    }
    write_tree(tmp_path / "src", files)
    errors = build(tmp_path, *compiler, status=1).stderr
    assert errors.startswith("src/inner.h:3: error: 'misspelt'")
    assert errors.index("src/outer.h:3") < errors.index("src/a.glsl:3")
    assert "return misspelt;" in errors


def test_an_absent_header_matters_only_where_it_is_reached(tmp_path, compiler):
    write_tree(tmp_path / "src", {"a.glsl": shader(1, "#if ${ON}", '#include "no.h"', "#endif")})
    build(tmp_path, "-D", "ON=0", *compiler)
    errors = build(tmp_path, "-D", "ON=1", *compiler, status=1).stderr
    assert "src/a.glsl:3" in errors and "no.h" in errors


def test_an_unreadable_header_is_named(tmp_path, compiler):
    write_tree(tmp_path, {"src/a.glsl": shader(1, '#include "x.h"'), "i/x.h": b"\n// \0\n"})
    assert "i/x.h:2" in build(tmp_path, "-I", "i", *compiler, status=1).stderr


def test_guarded_headers_may_include_each_other(tmp_path, compiler):
    files = {
        "a.glsl": shader("X", '#include "x.h"'),
        "x.h": '#ifndef X\n#define X 5\n#include "y.h"\n#endif\n',
        "y.h": '#include "x.h"\n',
    }
    write_tree(tmp_path / "src", files)
    build(tmp_path, *compiler)
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(5), "-O")


def test_a_header_reached_by_ever_longer_paths_is_one_header(tmp_path, compiler):
    back = '#include "../a/x.inc"\n'
    files = {
        "s.comp": shader("X", '#include "a/x.inc"'),
        "a/x.inc": '#ifndef X\n#define X 5\n#include "../b/y.inc"\n#include "../c/z.inc"\n#endif\n',
        "b/y.inc": back,
        "c/z.inc": back,
    }
    write_tree(tmp_path / "src", files)
    build(tmp_path, *compiler)
    assert (tmp_path / "out/s.spv").read_bytes() == glslc(tmp_path, shader(5), "-O")


@needs_shaderc
def test_endless_includes_meet_the_depth_limit(tmp_path):
    files = {"a.glsl": shader(1, '#include "x.h"'), "x.h": '#include "x.h"\n#include "x.h"\n'}
    write_tree(tmp_path / "src", files)
    errors = build(tmp_path, status=1).stderr
    assert errors.startswith("src/x.h:1") and "include depth limit of 64" in errors


@needs_shaderc
def test_doubling_includes_meet_the_count_limit(tmp_path):
    files = {f"h{n}.h": f'#include "h{n + 1}.h"\n' * 2 for n in range(40)}
    write_tree(tmp_path / "src", {**files, "h40.h": "", "a.glsl": shader(1, '#include "h0.h"')})
    assert "limit of 20000 includes" in build(tmp_path, status=1).stderr


def test_a_copy_of_a_template_header_outside_the_tree_is_not_taken_for_it(tmp_path, compiler):
    header = '// ${PRECISION}\n/* beside */ #include "value.h"\n'
    files = {
        "src/a.comp": shader("VALUE", '#include "../other/common.h"'),
        "src/common.h": header,
        "src/value.h": "#define VALUE 1\n",
        "other/common.h": header,
        "other/value.h": "#define VALUE 2\n",
    }
    build(write_tree(tmp_path, files), *compiler)
    assert (tmp_path / "out/a.spv").read_bytes() == glslc(tmp_path, shader(2), "-O")
