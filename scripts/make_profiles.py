#!/usr/bin/env python3
"""Writes gen/check/built_in_profiles.c.

The result is committed, so building needs neither this script nor its inputs. Each profile is read
by `spvgen profiles FILE --json`, as a user's file would be, and then cut down to what spvgen knows.
"""
import argparse
import json
import re
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "gen" / "check" / "built_in_profiles.c"
Json = Any
Words = dict[str, int]  # see spvk_profile_read()

PUBLISHED = [
    ("roadmap-2022", "VP_KHR_roadmap_2022", "Khronos's roadmap for 2022"),
    ("roadmap-2024", "VP_KHR_roadmap_2024", "Khronos's roadmap for 2024"),
    ("roadmap-2026", "VP_KHR_roadmap_2026", "Khronos's roadmap for 2026"),
    ("android-2021", "VP_ANDROID_vulkan_profile_2021", "Android's baseline of 2021"),
    ("android-2022", "VP_ANDROID_vulkan_profile_2022", "Android's baseline of 2022"),
    ("android-2025", "VP_ANDROID_vulkan_profile_2025", "Android's baseline of 2025"),
    ("android-15", "VP_ANDROID_15_requirements", "chips that launch with Android 15"),
    ("android-16", "VP_ANDROID_16_requirements", "chips that launch with Android 16"),
    ("android-17", "VP_ANDROID_17_requirements", "chips that launch with Android 17"),
]

PREFIXES = {
    "features": "", "extensions": "", "subgroup_operations": "subgroup:",
    "subgroup_stages": "subgroups-in:", "sized_subgroup_stages": "sized-subgroups-in:",
    "storage_images": "image:", "storage_texel_buffers": "texels:",
}

# From the specification's "Required Format Support", for storage images and texel buffers alike.
MANDATORY_FORMATS = """rgba8 rgba8_snorm rgba8i rgba8ui rgba16f rgba16i rgba16ui r32f r32i r32ui
    rg32f rg32i rg32ui rgba32f rgba32i rgba32ui""".split()
# For a class of devices these are bounds, and spvgen would take them for a device's own.
ONLY_OF_DEVICES = ["subgroupSize", "minSubgroupSize", "maxSubgroupSize"]


@dataclass
class Profile:
    name: str
    description: str
    source: str
    words: Words
    published_name: Optional[str] = None
    device_name: Optional[str] = None


def run(*command: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


class Reader:
    def __init__(self, spvgen: Path, scratch: Path):
        self.spvgen = spvgen
        self.path = scratch / "profile.json"
        # Those that a shader can need, and those that the simulator may offer a program.
        texts = [(ROOT / name).read_text(encoding="utf-8") for name in
                 ("vulkan_kernels/spirv/feature_table.c", "simulator/driver/adapter.c")]
        self.extensions = set(re.findall(r'"(VK_\w+)"', "".join(texts)))

    def load(self, profile: str) -> Words:
        shown = json.loads(run(self.spvgen, "profiles", profile, "--json"))
        words: Words = {"vulkan": int(shown["vulkan_version"][2:]), **shown["properties"]}
        words |= {prefix + name: 1 for key, prefix in PREFIXES.items() for name in shown[key]
                  if key != "extensions" or name in self.extensions}
        return {name: value for name, value in words.items() if value}

    def read(self, document: Json, name: str) -> Words:
        self.path.write_text(json.dumps(document), encoding="utf-8")
        return self.load(f"{self.path}#{name}")

    def read_blocks(self, blocks: Json) -> Words:
        profile = {"api-version": "1.0.0", "capabilities": list(blocks)}
        return self.read({"capabilities": blocks, "profiles": {"all": profile}}, "all")


def read_published(repository: Path) -> Json:
    """All the files as one, so that none inherits from a built-in profile that is out of date."""
    merged: Json = {"capabilities": {}, "profiles": {}}
    folder = repository / "profiles"
    for path in [*folder.glob("Android/*.json"), *folder.glob("Khronos/*.json"),
                 folder / "LunarG" / "VP_LUNARG_minimum_requirements.json"]:
        document = json.loads(path.read_text(encoding="utf-8"))

        def renamed(block: Json, stem: str = path.stem) -> Json:
            return f"{stem}.{block}" if isinstance(block, str) else list(map(renamed, block))

        for name, block in document["capabilities"].items():
            merged["capabilities"][renamed(name)] = block
        for name, profile in document["profiles"].items():
            merged["profiles"][name] = {**profile, "capabilities": renamed(profile["capabilities"])}
    return merged


def at_least(words: Words, minimum: Words) -> Words:
    """A class's blocks may repeat the limits of an earlier version of Vulkan than its own."""
    better = {name: (min if name.startswith("min") else max)(value, words.get(name, value))
              for name, value in minimum.items()}
    return {name: value for name, value in (words | better).items() if name not in ONLY_OF_DEVICES}


def add_required_features(provider: ElementTree.Element, features: Json) -> None:
    """Of a version or an extension in vk.xml. Several names in one mean "any of these"."""
    for require in provider.iterfind("require"):
        if "depends" not in require.attrib:
            for each in require.iterfind("feature"):
                features.setdefault(each.attrib["struct"], {})[each.attrib["name"]] = True


def minimums(reader: Reader, published: Json, registry: Path, origin: str) -> list[Profile]:
    """LunarG's file has the limits, but also features that are optional. vk.xml has those right."""
    root = ElementTree.parse(registry).getroot()
    patch = re.findall(r"VK_HEADER_VERSION</name> (\d+)", registry.read_text(encoding="utf-8"))[0]
    features: Json = {}
    profiles: list[Profile] = []
    words = {f"{use}:{name}": 1 for use in ("image", "texels") for name in MANDATORY_FORMATS}
    for minor in range(5):
        for version in root.iterfind(f"feature[@number='1.{minor}']"):
            if "vulkan" in version.attrib["api"].split(","):
                add_required_features(version, features)
        name = f"VP_LUNARG_minimum_requirements_1_{minor}"
        blocks = {key: {"properties": published["capabilities"][key].get("properties", {})}
                  for key in published["profiles"][name]["capabilities"]}
        blocks["features"] = {"features": features}
        words = at_least(reader.read_blocks(blocks), words)
        # The specification lets it be the sum of the limits on each type, if that is below 128.
        words |= {"maxPerStageResources": 44} if minor < 4 else {}
        words |= {"vulkan": minor} if minor else {}
        profiles.append(Profile(f"vulkan-1.{minor}", f"every device of Vulkan 1.{minor}",
                                f"vk.xml 1.4.{patch}; {origin}", words, name))
    return profiles


def implied_features(reader: Reader, registry: Path, words: Words) -> Words:
    """Those that every device with one of the extensions has. A profile need not list them, and
    vulkaninfo does not know the newest."""
    features: Json = {}
    for extension in ElementTree.parse(registry).getroot().iterfind("*/extension"):
        if extension.attrib["name"] in words:
            add_required_features(extension, features)
    read = reader.read_blocks({"all": {"features": features}})
    return {name: value for name, value in read.items() if name not in words}


def matrix_products(report: str) -> Words:
    """Only vulkaninfo's text has them."""
    words = {}
    for text in re.findall(r"\tVkCooperativeMatrixPropertiesKHR:\n((?:\t\t.*\n)+)", report):
        fields = re.findall(r"= (?:COMPONENT_TYPE_)?(\w+?)(?:_KHR|_EXT)?\n", text)
        *values, saturates, scope = fields
        types = [name.lower().replace("sint", "int") for name in values[3:]]
        parts = ["x".join(values[:3]), *types, *["saturating"] * (saturates == "true")]
        if scope == "SCOPE_SUBGROUP":
            words["product:" + ",".join(parts)] = 1
    return words


def device(reader: Reader, registry: Path, launcher: Path, vulkaninfo: Path) -> Profile:
    run(launcher, vulkaninfo.resolve(), "--json", "-o", reader.path)
    document = json.loads(reader.path.read_text(encoding="utf-8"))
    properties = document["capabilities"]["device"]["properties"]
    name = properties["VkPhysicalDeviceProperties"]["deviceName"]
    driver = properties["VkPhysicalDeviceVulkan12Properties"]
    release = re.findall(r"Mesa [\d.]*\d", driver["driverInfo"])[0]
    description = name if re.search(r"\d", name) else f"{name.strip()} on {launcher.name.upper()}"
    words = reader.load(str(reader.path))
    words |= implied_features(reader, registry, words)
    if "cooperativeMatrix" in words and "cooperativeMatrixFlexibleDimensions" not in words:
        words |= matrix_products(run(launcher, vulkaninfo.resolve(), "--show-all"))
    return Profile(launcher.name, description, f"vulkaninfo on {release}", words, device_name=name)


def changes(words: Words, base: Words) -> list[str]:
    return [name if words.get(name) == 1 else f"{name}={words.get(name, 0)}"
            for name in sorted({*words, *base}) if words.get(name) != base.get(name)]


def row(profile: Profile, earlier: list[Profile]) -> str:
    """As the changes to whichever earlier profile is nearest."""
    like = min(earlier, key=lambda each: len(changes(profile.words, each.words)), default=None)
    lines = textwrap.wrap(" ".join(changes(profile.words, like.words if like else {})), 92,
                          break_on_hyphens=False)
    names, texts = (", ".join("NULL" if text is None else json.dumps(text) for text in group)
                    for group in ((profile.name, profile.published_name, profile.device_name),
                                  (profile.description, profile.source)))
    return (f"    {{{names},\n     {texts},\n     {json.dumps(like.name) if like else 'NULL'}, "
            "(const char *const[]){\n" + "".join(f'     "{line}",\n' for line in lines)
            + "     NULL}},\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("spvgen", type=Path, help="the program, built from this tree")
    parser.add_argument("repository", type=Path, help="a checkout of KhronosGroup/Vulkan-Profiles")
    parser.add_argument("registry", type=Path, help="vk.xml, from Vulkan-Headers")
    parser.add_argument("--gpus", nargs=2, type=Path, action="append", default=[],
                        metavar=("DIRECTORY", "VULKANINFO"),
                        help="launchers, as `spvgen cost --install` makes them, and a vulkaninfo "
                             "for their processor. Take Debian unstable's: an older one leaves "
                             "out the features that it does not know.")
    arguments = parser.parse_args()
    commit = run("git", "-C", arguments.repository, "rev-parse", "--short=7", "HEAD").strip()
    origin = f"Vulkan-Profiles {commit}"
    published = read_published(arguments.repository)
    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(arguments.spvgen.resolve(), Path(scratch))
        profiles = minimums(reader, published, arguments.registry, origin)
        listed = run(reader.spvgen, "profiles")
        is_current = all(each.name in listed and reader.load(each.name) == each.words
                         for each in profiles)
        for name, key, description in PUBLISHED:
            words = reader.read(published, key)
            words |= implied_features(reader, arguments.registry, words)
            words = at_least(words, profiles[words.get("vulkan", 0)].words)
            profiles.append(Profile(name, description, origin, words, key))
        for directory, vulkaninfo in arguments.gpus:
            names = {each.name for each in profiles}
            profiles += [device(reader, arguments.registry, launcher.resolve(), vulkaninfo)
                         for launcher in sorted(directory.glob("[!.]*"))
                         if launcher.is_file() and launcher.name not in names]
    OUTPUT.write_text(
        "// Generated by scripts/make_profiles.py; do not edit. Each row names its source. "
        "Those of\n// the Khronos Group are under the Apache License 2.0.\n"
        '#include "check/profile.h"\n// clang-format off\n\n'
        "const BuiltInProfile built_in_profiles[] = {\n"
        + "".join(row(each, profiles[:i]) for i, each in enumerate(profiles)) + "    {0},\n};\n",
        encoding="utf-8")
    if not is_current:
        sys.exit("The minimums, which the others rest on, have changed: build, and run this again.")


if __name__ == "__main__":
    main()
