"""The keywords of spvgen_add_registry(): each gives what the flag of `spvgen build` gives."""

import pytest
from consumers import WIDTHS, Consumer, needs, run
from support import GLSLC, read_tree, spvgen


@pytest.fixture(scope="module")
def consumer(tmp_path_factory, prefix):
    consumer = Consumer(tmp_path_factory.mktemp("keywords"), "installed")
    (consumer.app / "keep.txt").write_text("wide\n")
    (consumer.app / "first/defined.glsl").write_text(
        "#version 450\nlayout(local_size_x = ${globals_width}) in;\nvoid main() {}\n"
    )
    (consumer.app / "first/future.glsl").write_text(
        "#version 450\n#extension GL_EXT_not_invented_yet : require\nvoid main() {}\n"
    )
    consumer.configure(CMAKE_PREFIX_PATH=prefix)
    return consumer


@pytest.mark.parametrize(
    "keywords, flags",
    [
        ("OPTIMIZE;NONE;DEBUG_INFO", ["-O0", "-g"]),
        ("OPTIMIZE;SIZE;EMBED;WORDS", ["-Os", "--embed", "words"]),
        ("OPTIMIZE;PERFORMANCE;COMPRESS;JOBS;1;QUIET", ["-O", "--compress"]),
        ("EMIT;spv;ONLY;^(narrow|defined)$", ["--emit", "c,spv", "--only", "^(narrow|defined)$"]),
        ("KEEP;keep.txt;REPLACE_U16VECN;AUTO_USE_MEDIUMP", ["--keep", "keep.txt"]),
        (f"GLSLC;{GLSLC};USE_GLSLC;OPTIONS;-O0", ["--glslc", GLSLC, "--use-glslc", "-O0"]),
    ],
)
def test_keywords(tmp_path, consumer, keywords, flags):
    out = tmp_path / "by keywords"
    common = f"DEFINITIONS;globals_width=7;OPTIONAL;future;OUTPUT_DIRECTORY;{out}"
    consumer.configure(FIRST_KEYWORDS=f"{common};{keywords}")
    consumer.build()

    common = ["-D", "globals_width=7", "--optional", "future", "-I", consumer.app / "headers"]
    common += ["--name", "first", "--parts", 2, *([] if "words" in flags else ["--embed", "fast"])]
    reference = tmp_path / "by flags"
    spvgen("build", consumer.app / "first", "-o", reference, *common, *flags, cwd=consumer.app)
    actual = read_tree(out)
    assert actual == read_tree(reference)


def test_cache(tmp_path, consumer):
    cache = tmp_path / "shared cache"
    consumer.configure(FIRST_KEYWORDS=f"ONLY;wide;CACHE;{cache};CACHE_SIZE;10M")
    consumer.build()
    assert read_tree(cache)


@pytest.mark.parametrize(
    "keywords, message",
    [
        ("OPTIMISE;SIZE", "unknown argument 'OPTIMISE;SIZE'"),
        ("OPTIMIZE;3", "OPTIMIZE must be NONE, PERFORMANCE or SIZE, not '3'"),
        ("PARTS;0", "PARTS must be a positive number"),
        ("EMBED;incbin", "EMBED must be FAST or WORDS"),
        ("KEEP", "KEEP needs a value"),
        ("DIRECTORIES;nowhere", "nowhere is not a directory"),
    ],
)
def test_mistakes(consumer, keywords, message):
    assert message in consumer.configure(FIRST_KEYWORDS=keywords, fails=True)


@needs("c++")
def test_project_without_c(tmp_path, prefix):
    consumer = Consumer(tmp_path, "installed")
    script = consumer.source / "CMakeLists.txt"
    script.write_text(script.read_text().replace("installed C)", "installed CXX)"))
    with (consumer.app / "CMakeLists.txt").open("a") as file:
        file.write("set_source_files_properties(main.c PROPERTIES LANGUAGE CXX)\n")
    consumer.configure(CMAKE_PREFIX_PATH=prefix)
    consumer.build()
    assert consumer.widths() == WIDTHS


def test_several_configurations_and_link_time_optimisation(tmp_path, prefix):
    consumer = Consumer(tmp_path, "installed")
    consumer.configure(
        generator="Ninja Multi-Config",
        CMAKE_PREFIX_PATH=prefix,
        CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE="ON",
    )
    for configuration in ("Debug", "Release"):
        run("cmake", "--build", consumer.binary, "--config", configuration)
        assert "first.wide 16" in run(consumer.binary / "app" / configuration / "app")
