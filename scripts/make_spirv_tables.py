#!/usr/bin/env python3
"""Writes the generated files of vulkan_kernels/spirv from the Khronos registries.

The results are committed, so building needs neither this script nor those files. Registries store
the names of features, so a feature that is in the table already keeps its name.
"""
import argparse
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Optional
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

OUTPUT = Path(__file__).resolve().parent.parent / "vulkan_kernels" / "spirv"
OPERAND_KINDS = [
    "AddressingModel", "BuiltIn", "Capability", "CooperativeMatrixOperands",
    "CooperativeMatrixUse", "Decoration", "Dim", "ExecutionMode", "ExecutionModel", "FPEncoding",
    "FPFastMathMode", "GroupOperation", "ImageFormat", "ImageOperands", "MemoryModel", "Scope",
    "StorageClass",
]

# What the manifest's key `features` lists, which are also the first rows of the table.
FEATURE_BITS = """
    shaderFloat64 shaderInt64 shaderInt16 shaderFloat16 shaderInt8 storageBuffer16BitAccess
    uniformAndStorageBuffer16BitAccess storagePushConstant16 storageBuffer8BitAccess
    uniformAndStorageBuffer8BitAccess storagePushConstant8 shaderIntegerDotProduct cooperativeMatrix
    vulkanMemoryModel vulkanMemoryModelDeviceScope shaderStorageImageReadWithoutFormat
    shaderStorageImageWriteWithoutFormat shaderSubgroupExtendedTypes maintenance4
""".split()

# Features that no capability names, and that gen/reflect or the backend asks for.
OTHER_FEATURES = """
    computeFullSubgroups cooperativeMatrixFlexibleDimensions cooperativeMatrixWorkgroupScope
    dynamicRenderingLocalRead fragmentStoresAndAtomics maintenance8 maintenance9 meshShader
    meshShaderNV quadOperationsInAllStages scalarBlockLayout shaderBufferFloat16Atomics
    shaderBufferFloat32Atomics shaderBufferFloat64Atomics shaderDeviceClock
    shaderEarlyAndLateFragmentTests shaderImageFloat32Atomics shaderMaximalReconvergence
    shaderRelaxedExtendedInstruction shaderSharedFloat16Atomics shaderSharedFloat32Atomics
    shaderSharedFloat64Atomics shaderSubgroupClock shaderSubgroupRotateClustered
    shaderSubgroupUniformControlFlow shaderUniformBufferUnsizedArray
    shaderZeroInitializeWorkgroupMemory subgroupBroadcastDynamicId subgroupSizeControl taskShader
    taskShaderNV tileShadingFragmentStage uniformBufferStandardLayout
    vertexPipelineStoresAndAtomics workgroupMemoryExplicitLayoutScalarBlockLayout
    meshAndTaskShaderDerivatives mutableDescriptorType primitiveFragmentShadingRateMeshShader
    rayTracingInvocationReorder rayTracingInvocationReorderNV shaderTerminateInvocation
    tileShadingAtomicOps
""".split()
OTHER_EXTENSIONS = ["VK_KHR_relaxed_block_layout"]

# What a device that was not told its shaders leaves off: features of other stages and of objects
# that the backend lacks, and one that cannot be on beside its successor.
NOT_BY_DEFAULT = re.compile(
    "geometry|tessellation|clip|cull|sampleRate|multiview|fragment|shadingRate|^ray|mesh|task|tile"
    "|vertex|drawParam|shaderOutput|attachment|transformFeedback|demote|spheres|acceleration"
    "|dynamicRendering|InputOutput|heap|graph|enqueue|tensor(Access|Array)|^texture|footprint|bank"
    "|bufferDeviceAddressEXT|viewport|coverage|stencil|rasterization|draw_param|_ray_|device_group"
    "|micromap|abort|mutable|terminate", re.IGNORECASE)

Json = Any


def wrapped(items: Iterable[str], indent: str = "    ") -> str:
    lines = [""]
    for item in items:
        if lines[-1] and len(indent) + len(lines[-1]) + len(item) + 1 > 100:
            lines.append("")
        lines[-1] += f"{item}, "
    return "".join(f"{indent}{line.rstrip()}\n" for line in lines)


def enumeration(kind: str, values: Iterable[tuple[str, Any]]) -> str:
    body = wrapped(f"Spv{name} = {value}" for name, value in values)
    return f"typedef enum Spv{kind} {{\n{body}}} Spv{kind};\n\n"


def result_form(instruction: Json) -> str:
    kinds = [operand["kind"] for operand in instruction.get("operands", [])]
    if kinds[:2] == ["IdResultType", "IdResult"]:
        return "VALUE"
    if kinds[:1] == ["IdResult"]:
        return "TYPE" if instruction["opname"].startswith("OpType") else "OTHER"
    return "NONE"


def grammar_header(grammar: Json, origin: str) -> str:
    text = (f"{origin}//\n// SPIR-V's numbers, under the names that SPIRV-Headers gives them.\n"
            "#ifndef SPVGEN_SPIRV_GRAMMAR_H\n#define SPVGEN_SPIRV_GRAMMAR_H\n"
            "// clang-format off\n\n")
    instructions = sorted(grammar["instructions"], key=lambda each: int(each["opcode"]))
    text += enumeration("Op", ((each["opname"], each["opcode"]) for each in instructions))
    kinds = {kind["kind"]: kind for kind in grammar["operand_kinds"]}
    for name in OPERAND_KINDS:
        suffix = "Mask" if kinds[name]["category"] == "BitEnum" else ""
        text += enumeration(name + suffix, ((name + each["enumerant"] + suffix, each["value"])
                                            for each in kinds[name]["enumerants"]))
    runs: list[tuple[int, str]] = []
    forms = {each["opcode"]: result_form(each) for each in instructions}
    for opcode in range(max(forms) + 2):
        if not runs or runs[-1][1] != forms.get(opcode, "NONE"):
            runs.append((opcode, forms.get(opcode, "NONE")))
    rows = wrapped((f"ROW({opcode}, {form})" for opcode, form in runs), "        ")
    text += ("// What each instruction defines. A row holds from its opcode up to the next row's.\n"
             "#define SPIRV_RESULT_FORMS(ROW) \\\n" + rows.rstrip().replace("\n", " \\\n") + "\n")
    return text + "\n// clang-format on\n#endif\n"


def minor_version(text: Optional[str]) -> int:
    """The first Vulkan version that the text names, as its minor number; otherwise -1."""
    match = re.search(r"VERSION_1_(\d+)", text or "")
    return int(match[1]) if match else -1


def for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


@dataclass
class Feature:
    name: str
    is_property: bool
    own: tuple[int, int] = (0, 0)  # a structure's type, and the member's place in it
    by_version: tuple[int, int] = (0, 0)
    core_minor: int = -1
    extensions: list[str] = field(default_factory=list)


class Registry:
    """What vk.xml says of features, extensions and SPIR-V."""

    def __init__(self, path: Path, earlier_names: dict[tuple[int, int], str]):
        self.earlier_names = earlier_names
        self.root = ElementTree.parse(path).getroot()
        self.extensions = {each.attrib["name"]: each for each in self.root.iterfind("*/extension")
                           if for_vulkan(each, "supported") and each.get("type") == "device"}
        self.aliases = {each.attrib["name"]: each.attrib["alias"]
                        for each in self.root.iterfind("types/type[@alias]")}
        self.numbers: dict[str, int] = {}
        self.providers: dict[str, list[Element]] = {}
        versions = [each for each in self.root.iterfind("feature") if for_vulkan(each)]
        for provider in versions + list(self.root.iterfind("*/extension")):
            self.read_provider(provider)
        self.features: dict[str, Feature] = {}
        self.feature_names: dict[tuple[str, str], str] = {}
        # Where vendors share a member's name, the one nearest to core keeps it.
        structures = self.root.findall("types/type[@category='struct']")
        for structure in sorted(structures, key=lambda each: self.rank(each.attrib["name"])):
            self.read_structure(structure)

    @staticmethod
    def vendor(structure: str) -> str:
        return re.sub(r".*(Features|Properties)", "", structure)

    def rank(self, structure: str) -> int:
        return {"": 0, "KHR": 1, "EXT": 2}.get(self.vendor(structure), 3)

    def resolve(self, structure: str) -> str:
        return self.resolve(self.aliases[structure]) if structure in self.aliases else structure

    def read_provider(self, provider: Element) -> None:
        for each in provider.iterfind("require/enum[@extends='VkStructureType']"):
            if "value" in each.attrib:
                self.numbers[each.attrib["name"]] = int(each.attrib["value"])
            elif "offset" in each.attrib:
                block = int(each.get("extnumber") or provider.attrib["number"]) - 1
                self.numbers[each.attrib["name"]] = (
                    1000000000 + block * 1000 + int(each.attrib["offset"]))
        if provider.tag == "feature" or provider.attrib["name"] in self.extensions:
            for each in provider.iterfind("require/type"):
                self.providers.setdefault(self.resolve(each.attrib["name"]), []).append(provider)

    def read_structure(self, structure: Element) -> None:
        name = structure.attrib["name"]
        members = [each for each in structure.iterfind("member") if for_vulkan(each)]
        is_property = "VkPhysicalDeviceProperties2" in structure.get("structextends", "")
        if name == "VkPhysicalDeviceFeatures":
            number = self.numbers["VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2"]
        elif name in self.providers and (
                "VkPhysicalDeviceFeatures2" in structure.get("structextends", "")
                or re.fullmatch("VkPhysicalDevice(FloatControls|Subgroup|ComputeShaderDerivatives)"
                                "Properties(KHR)?", name)):
            # Every member of these lists of properties takes four bytes, as a feature does.
            number, members = self.numbers[members[0].attrib["values"]], members[2:]
        else:
            return
        by_version = re.fullmatch(r"VkPhysicalDeviceVulkan1\dFeatures", name)
        providers = [each.attrib["name"] for each in self.providers[name]]
        for index, member in enumerate(each.findtext("name", "") for each in members):
            is_taken = member in self.features and self.features[member].own != (0, 0)
            is_taken |= member in self.earlier_names.values()
            key = member + self.vendor(name) if is_taken and not by_version else member
            key = self.earlier_names.get((number, index), key)
            feature = self.features.setdefault(key, Feature(key, is_property))
            self.feature_names[name, member] = key
            if by_version:
                feature.by_version = (number, index)
            else:
                feature.own = (number, index)
                extensions = [each for each in dict.fromkeys(providers) if each in self.extensions]
                feature.extensions = sorted(extensions, key=lambda each: self.rank(each[3:6]))[:2]
            if not by_version or feature.own == (0, 0):
                feature.core_minor = max(map(minor_version, providers))

    def dependencies(self, extension: str) -> list[str]:
        names = re.findall(r"\w+", self.extensions[extension].get("depends", ""))
        return list(dict.fromkeys(name for name in names if name in self.extensions))

    def core_minor(self, extension: str) -> int:
        return minor_version(self.extensions[extension].get("promotedto"))


def minor_in_c(minor: int) -> str:
    return str(minor) if minor >= 0 else "NEVER_CORE"


class Tables:
    """The rows of the C tables, with only the features and extensions that shaders can need."""

    def __init__(self, grammar: Json, registry: Registry):
        self.registry = registry
        self.features = dict.fromkeys(FEATURE_BITS + OTHER_FEATURES)
        self.extensions: set[str] = set()
        self.capabilities = next(kind["enumerants"] for kind in grammar["operand_kinds"]
                                 if kind["kind"] == "Capability")
        ways = [row for each in registry.root.iterfind("*/spirvcapability")
                for row in self.ways_to_offer(each)]
        # A capability that was renamed is listed under both names, and its rows must be adjacent.
        self.ways = sorted(dict.fromkeys(ways), key=lambda row: row.split(",")[0])
        self.spirv_extensions = [self.spirv_extension(each)
                                 for each in registry.root.iterfind("*/spirvextension")]
        others = sorted(list(self.features)[len(FEATURE_BITS):])
        self.feature_rows = [self.feature_row(name) for name in FEATURE_BITS + others]
        self.feature_names = FEATURE_BITS + others
        for name in OTHER_EXTENSIONS:
            self.extension(name)

    def extension(self, name: Optional[str]) -> str:
        if name is None:
            return "NO_EXTENSION"
        if name not in self.extensions:
            self.extensions.add(name)
            for dependency in self.registry.dependencies(name):
                self.extension(dependency)
        return "EXTENSION_" + name.removeprefix("VK_")

    def feature_row(self, name: str) -> str:
        feature = self.registry.features[name]
        kind = ("PROPERTY" if feature.is_property
                else "ON_REQUEST" if NOT_BY_DEFAULT.search(name) else "BY_DEFAULT")
        extensions = ", ".join(map(self.extension, feature.extensions)) or "NO_EXTENSION"
        places = ", ".join("{%d, %d}" % place for place in (feature.own, feature.by_version))
        return (f'{{"{name}", KIND_{kind}, {minor_in_c(feature.core_minor)}, {places}, '
                f"{{{extensions}}}}}")

    def spirv_extension(self, element: Element) -> str:
        names = [each.attrib["extension"] for each in element if "extension" in each.attrib]
        minor = max(minor_version(each.get("version")) for each in element)
        return f'{{"{element.attrib["name"]}", {self.extension(names[0])}, {minor_in_c(minor)}}}'

    def ways_to_offer(self, element: Element) -> list[str]:
        name = element.attrib["name"]
        capability = next((each["enumerant"] for each in self.capabilities
                           if name in (each["enumerant"], *each.get("aliases", []))), None)
        if capability is None:
            print(f"left out: the grammar has no capability {name}")
            return []
        minor = max(minor_version(each.get("version")) for each in element)
        rows = []
        for way in element:
            feature, subgroup_bit, extension, core = "NO_FEATURE", "0", way.get("extension"), minor
            if way.get("member") == "subgroupSupportedOperations":
                subgroup_bit = self.subgroup_bit(way.attrib["value"])
                core = minor_version(way.attrib["requires"])
                extension = way.attrib["requires"] if core < 0 else None
            elif "feature" in way.attrib or "member" in way.attrib:
                key = way.get("member") or self.registry.feature_names[
                    self.registry.resolve(way.attrib["struct"]), way.attrib["feature"]]
                self.features[key] = None
                feature, core = "FEATURE_" + key, -1
            elif extension is None and len(element) > 1:
                continue  # the version is the one that took in the extension beside it
            rows.append(f"{{SpvCapability{capability}, {feature}, {subgroup_bit}, "
                        f"{self.extension(extension)}, {minor_in_c(core)}}}")
        return rows

    def subgroup_bit(self, name: str) -> str:
        found = self.registry.root.find(f".//enum[@name='{name}']")
        assert found is not None
        if "alias" in found.attrib:
            return self.subgroup_bit(found.attrib["alias"])
        return f"1U << {found.attrib['bitpos']}"

    def header(self) -> str:
        features = wrapped("FEATURE_" + name for name in self.feature_names)
        extensions = wrapped(map(self.extension, sorted(self.extensions)))
        places = [place for name in self.feature_names
                  for place in (self.registry.features[name].own,
                                self.registry.features[name].by_version)]
        members = max(index for feature in self.registry.features.values()
                      for number, index in (feature.own, feature.by_version) if number) + 1
        most = max(len(self.registry.dependencies(name)) for name in self.extensions)
        return (
            "#ifndef SPVGEN_SPIRV_FEATURE_IDS_H\n#define SPVGEN_SPIRV_FEATURE_IDS_H\n"
            "// clang-format off\n\n"
            f"typedef enum FeatureId {{\n{features}"
            "    FEATURE_COUNT, NO_FEATURE = FEATURE_COUNT,\n} FeatureId;\n\n"
            f"typedef enum ExtensionId {{\n    NO_EXTENSION,\n{extensions}"
            "    EXTENSION_COUNT,\n} ExtensionId;\n\n"
            f"enum {{\n    FEATURE_STRUCTURE_COUNT = {len({number for number, _ in places})},\n"
            f"    MAX_FEATURE_MEMBERS = {members},\n"
            f"    MAX_EXTENSION_DEPENDENCIES = {most},\n}};\n\n// clang-format on\n#endif\n")

    def feature_source(self) -> str:
        extensions = ["{NULL, KIND_ON_REQUEST, 0, {NO_EXTENSION}}"]
        with_features = {name for feature in self.registry.features.values()
                         for name in feature.extensions if not feature.is_property}
        for_shaders = {each.get("extension") for each in self.registry.root.iterfind(".//enable")}
        for name in sorted(self.extensions):
            core = minor_in_c(self.registry.core_minor(name))
            needed = ", ".join(map(self.extension, self.registry.dependencies(name)))
            by_default = (name in [*for_shaders, *OTHER_EXTENSIONS] and name not in with_features
                          and not NOT_BY_DEFAULT.search(name))
            kind = "KIND_BY_DEFAULT" if by_default else "KIND_ON_REQUEST"
            extensions.append(f'{{"{name}", {kind}, {core}, {{{needed or "NO_EXTENSION"}}}}}')
        return (table("Feature spvk_features[FEATURE_COUNT]", self.feature_rows)
                + table("Extension spvk_extensions[EXTENSION_COUNT]", extensions))

    def capability_source(self) -> str:
        names = [f'{{{each["value"]}, "{each["enumerant"]}"}}' for each in self.capabilities]
        return (table("CapabilityOffer spvk_capability_offers[]", self.ways + ["{UINT32_MAX, "
                      "NO_FEATURE, 0, NO_EXTENSION, 0}"])
                + table("SpirvExtension spvk_spirv_extensions[]",
                        self.spirv_extensions + ["{NULL, NO_EXTENSION, 0}"])
                + "\nconst CapabilityName spvk_capability_names[] = {\n"
                + wrapped(names + ["{0, NULL}"]) + "};\n")


def table(declaration: str, rows: list[str]) -> str:
    return f"\nconst {declaration} = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("grammar", type=Path, help="spirv.core.grammar.json, from SPIRV-Headers")
    parser.add_argument("registry", type=Path, help="vk.xml, from Vulkan-Headers")
    arguments = parser.parse_args()
    grammar = json.loads(arguments.grammar.read_text(encoding="utf-8"))
    earlier = re.findall(r'\{"(\w+)", KIND_\w+, \w+, \{([1-9]\d*), (\d+)\}',
                         (OUTPUT / "feature_table.c").read_text(encoding="utf-8"))
    registry = Registry(arguments.registry,
                        {(int(number), int(index)): name for name, number, index in earlier})
    patch = [each[0].tail for each in registry.root.iterfind("types/type[name='VK_HEADER_VERSION']")
             if for_vulkan(each)][0]
    minor = max(minor_version(each.get("name")) for each in registry.root.iterfind("feature"))
    origin = ("// Generated by scripts/make_spirv_tables.py; do not edit. From the Khronos Group's"
              f"\n// SPIR-V grammar {grammar['major_version']}.{grammar['minor_version']} revision "
              f"{grammar['revision']} and vk.xml 1.{minor}.{str(patch).strip()} (MIT licence).\n")
    tables = Tables(grammar, registry)
    preamble = origin + '#include "feature.h"\n// clang-format off\n'
    for name, text in {
        "grammar.h": grammar_header(grammar, origin),
        "feature_ids.h": origin + tables.header(),
        "feature_table.c": preamble + tables.feature_source(),
        "capability_table.c": preamble + tables.capability_source(),
    }.items():
        (OUTPUT / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
