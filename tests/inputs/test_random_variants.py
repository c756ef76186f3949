"""Seeded random scalars and variant files, against PyYAML and the rules written out in Python.

SPVGEN_RANDOM_SCALE multiplies the number of cases.
"""

import itertools
import json
import math
import os
import random
import struct

import yaml
from trees import entry, expand

ROUNDS = range(int(os.environ.get("SPVGEN_RANDOM_SCALE", "1")))
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

# Scalars

PIECES = [
    *"0011234567899",
    *"..__::+-eE",
    *"0x 0b 0o 0X 1F a 59 60 e+ e- E+0 .inf .Inf .INF .nan .NaN inf nan f u".split(),
    *"~ null Null NULL nULL None true True tRue yes YES no No on ON off Off y N".split(),
]


def assert_same_values(directory, spellings, values):
    text = entry("\n    ALL:\n" + "".join(f"      - {spelling}\n" for spelling in spellings))
    files = expand(directory, {"t.glsl": "$for x in ALL:\n  ${[x]}\n", "t.yaml": text})
    printed = files["t.glsl"].split("\n")[:-1]
    assert len(printed) == len(values)
    for spelling, line, value in zip(spellings, printed, values):
        assert line == repr([value]), spelling


def test_plain_scalars_have_pyyamls_types(tmp_path):
    for seed in ROUNDS:
        rng = random.Random(seed)
        values = {}
        for _ in range(12000):
            spelling = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
            try:
                (value,) = yaml.load(f"- {spelling}", LOADER)
            except (yaml.YAMLError, ValueError):
                continue
            if not isinstance(value, (dict, list)):
                values[spelling] = value
        kinds = {type(value) for value in values.values()}
        assert kinds == {str, int, float, bool, type(None)}
        assert_same_values(tmp_path / str(seed), list(values), list(values.values()))


def test_floats_print_as_pythons(tmp_path):
    for seed in ROUNDS:
        rng = random.Random(seed)
        values = [2.0**power for power in range(-1074, 1024)]
        values += [float(f"1e{power}") for power in range(-323, 309)]
        values += [round(rng.uniform(-1e4, 1e4), rng.randint(0, 8)) for _ in range(2000)]
        values += filter(math.isfinite, struct.unpack("<3000d", rng.randbytes(24000)))
        assert_same_values(tmp_path / str(seed), [f"{value:.17e}" for value in values], values)


def test_strings_print_as_pythons(tmp_path):
    # Only characters whose class is the same in every version of Unicode.
    alphabet = "a'\"\\ \t\n\r\0\x1f\x7f\x85\xa0\xad\xe9\u0301\u200b\u2028\u4e2d\ue000"
    alphabet += "\U0001f600\U0010ffff"
    for seed in ROUNDS:
        rng = random.Random(seed)
        values = ["".join(rng.choices(alphabet, k=rng.randint(0, 5))) for _ in range(1000)]
        spellings = ['"%s"' % "".join(f"\\U{ord(c):08x}" for c in value) for value in values]
        assert_same_values(tmp_path / str(seed), spellings, values)


# Variant files

NAMES = ["P", "Q", "R", "S", "IN_DTYPE", "OUT_DTYPE", "PRECISION"]
VALUES = ["half", "half", "half", "highp", "float", "", 0, 7, -2, 1.5, True, False, None, "8"]
FORALL = "generate_variant_forall"


def random_choice_item(rng):
    if rng.random() < 0.3:
        first = rng.randint(-2, 9)
        item = {"RANGE": [first, first + rng.randint(0, 2)]}
    else:
        item = {"VALUE": rng.choice(VALUES)}
    return {**item, "SUFFIX": rng.choice(["", "s", 0, 4, True])} if rng.random() < 0.4 else item


def random_axes(rng):
    axes = {}
    for key in rng.sample([*NAMES, "combination", "combination2"], rng.randint(0, 3)):
        if key in NAMES:
            axes[key] = [random_choice_item(rng) for _ in range(rng.randint(1, 2))]
            continue
        names = rng.sample(NAMES, rng.randint(1, 3))
        combos = [{"parameter_values": rng.choices(VALUES, k=len(names))} for _ in range(2)]
        if rng.random() < 0.5:
            combos[0]["suffix"] = rng.choice(["", "c", 0])
        axes[key] = {"parameter_names": names, "combos": combos}
    return axes


def random_entry(rng, stem):
    defaults = {name: rng.choice(VALUES) for name in rng.sample(NAMES, rng.randint(0, 5))}
    result = {"parameter_names_with_default_values": defaults, "shader_variants": []}
    if rng.random() < 0.8:
        result[FORALL] = random_axes(rng)
    declared = [name for name in NAMES if name in defaults or name in result.get(FORALL, {})]
    for index in range(rng.randint(1, 3)):
        item = {"NAME": f"{stem}v{index}"}
        if rng.random() < 0.3:
            item[FORALL] = rng.choice([None, random_axes(rng)])
        axes = item.get(FORALL, result.get(FORALL)) or {}
        taken = [name for key in axes if key not in NAMES for name in axes[key]["parameter_names"]]
        for name in declared:
            if name not in taken and rng.random() < 0.3:
                item[name] = rng.choice(VALUES)
        result["shader_variants"].append(item)
    return result


def choices_of(key, axis):
    """Yields (parameters, suffix)."""
    if key not in NAMES:
        for combo in axis["combos"]:
            values = combo["parameter_values"]
            joined = "_".join(filter(None, map(str, values)))
            yield dict(zip(axis["parameter_names"], values)), str(combo.get("suffix", joined))
        return
    for item in axis:
        if "VALUE" in item:
            yield {key: item["VALUE"]}, str(item.get("SUFFIX", item["VALUE"]))
            continue
        label = f"{item['SUFFIX']}_" if item.get("SUFFIX") else ""
        for number in range(item["RANGE"][0], item["RANGE"][1] + 1):
            yield {key: number}, f"{label}{number}"


def variants_of(description):
    """Yields the variables of each variant, under -D P=cli and --auto-use-mediump."""
    for item in description["shader_variants"]:
        axes = item.get(FORALL, description.get(FORALL)) or {}
        in_use = [choices_of(key, axis) for key, axis in axes.items() if key not in item]
        for picks in itertools.product(*in_use):
            variables = {"PRECISION": "highp", "P": "cli"}
            variables.update(description["parameter_names_with_default_values"])
            variables.update(item, VARIANT_NAME=item["NAME"])
            for parameters, suffix in picks:
                variables.update(parameters)
                variables["NAME"] += f"_{suffix}" if suffix else ""
            dtypes = {value for name, value in variables.items() if name.endswith("DTYPE")}
            if dtypes == {"half"} and variables["PRECISION"] == "highp":
                variables["PRECISION"] = "mediump"
            yield variables


def test_variant_files_follow_the_rules(tmp_path):
    shown = [*NAMES, "NAME", "VARIANT_NAME"]
    template = f"$scope = globals()\n${{[scope.get(n, 'unset') for n in {json.dumps(shown)}]}}\n"
    for seed in ROUNDS:
        rng = random.Random(seed)
        files, expected = {}, {}
        for stem in (f"t{index}" for index in range(250)):
            description = random_entry(rng, stem)
            variants = list(variants_of(description))
            if len({variant["NAME"] for variant in variants}) < len(variants):
                continue
            style = {"default_flow_style": rng.choice([False, True, None]), "sort_keys": False}
            files[f"{stem}.yaml"] = yaml.safe_dump({stem: description}, **style)
            files[f"{stem}.glsl"] = template
            for variant in variants:
                values = [variant.get(name, "unset") for name in shown]
                expected[f"{variant['NAME']}.glsl"] = f"{values}\n"
        assert len(expected) > 500
        assert expand(tmp_path / str(seed), files, "-D", "P=cli", "--auto-use-mediump") == expected
