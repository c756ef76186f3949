#!/usr/bin/env python3
"""Compares a manifest with what spirv-cross finds in the modules beside it.

Give it the output of `spvgen build --emit c,spv`. With -O0, names are compared too, and both must
list the same things. An optimised module has lost its names and whatever it does not use, so only
what is left in it is compared.
"""

import argparse
import array
import json
import math
import subprocess
import sys
from pathlib import Path

BINDING_TYPES = {
    "ssbos": "storage_buffer",
    "ubos": "uniform_buffer",
    "images": "storage_image",
    "textures": "combined_image_sampler",
    "separate_images": "sampled_image",
    "separate_samplers": "sampler",
}
ACCESS = ["none", "read", "write", "read_write"]
PREFIXES = {"float32": "", "int32": "i", "uint32": "u", "float16": "f16", "float64": "d"}
SCALARS = {"float32": "float", "int32": "int", "uint32": "uint", "float64": "double"}
LONGEST_FLATTENED_ARRAY = 16


def glsl_type(scalar, components):
    if components == 1:
        return SCALARS.get(scalar, f"{scalar}_t")
    prefix = PREFIXES.get(scalar, scalar[0] + scalar.lstrip("uint"))
    return f"{prefix}vec{components}"


def without_cooperative_matrices(code):
    """Makes them arrays, since an older spirv-cross stops at the type. No block can hold one."""
    op_type_array, op_type_cooperative_matrix = 28, 4456
    words = array.array("I", code)
    at = 5
    while at < len(words):
        if words[at] == 7 << 16 | op_type_cooperative_matrix:
            _, result, component, _, rows, _, _ = words[at:at + 7]
            words[at:at + 7] = array.array("I", [4 << 16 | op_type_array, result, component, rows])
        at += words[at] >> 16
    return words.tobytes()


class Peer:
    """spirv-cross's view of one module, in the manifest's terms."""

    def __init__(self, module):
        code = without_cooperative_matrices(module.read_bytes())
        command = ["spirv-cross", "-", "--reflect"]
        output = subprocess.run(command, input=code, capture_output=True, check=True)
        self.data = json.loads(output.stdout)
        self.types = self.data.get("types", {})
        self.has_names = code.count(b"main\0") > 1  # the entry point has one anyway

    def members(self, type_id, prefix="", base=0):
        for member in self.types[type_id]["members"]:
            name, offset = prefix + member["name"], base + member["offset"]
            is_struct = member["type"] in self.types
            count = math.prod(member.get("array", [1]))
            if is_struct and "array" not in member:
                yield from self.members(member["type"], name + ".", offset)
            elif is_struct and count <= LONGEST_FLATTENED_ARRAY:
                for i in range(count):
                    start = offset + i * member["array_stride"]
                    yield from self.members(member["type"], f"{name}[{i}].", start)
            else:
                spelling = "struct" if is_struct else member["type"]
                row = {"type": spelling + (f"[{count}]" if "array" in member else "")}
                if not all(member.get("array_size_is_literal", [])):
                    row = {}  # it gives the length's id, not its value
                row.update({key: member[key] for key in ("matrix_stride",) if key in member})
                yield offset, {**row, **({"name": name} if self.has_names else {})}

    def binding(self, kind, resource):
        row = {"type": BINDING_TYPES[kind], "count": math.prod(resource.get("array", [1]))}
        if resource["type"] in self.types:
            members = self.types[resource["type"]]["members"]
            row["min_size"] = resource["block_size"]
            if kind == "ssbos" and "array_stride" in members[-1]:
                row["stride"] = members[-1]["array_stride"]
                if members[-1]["type"] not in self.types:
                    row["element"] = members[-1]["type"]
        elif kind != "separate_samplers":
            shape = resource["type"].removesuffix("Shadow")
            row["arrayed"] = shape.endswith("Array")
            shapes = ["1D", "2D", "3D", "Cube", "Buffer"]
            row["dimension"] = next(name for name in shapes if name in shape).lower()
            row["format"] = resource.get("format")
            if row["dimension"] == "buffer":
                row["type"] = ("storage" if kind == "images" else "uniform") + "_texel_buffer"
        # For a buffer it gives the block's name, never the variable's.
        if self.has_names and resource["type"] not in self.types:
            row["name"] = resource["name"]
        return row

    def bindings(self):
        """Returns {(set, binding): [(row, access bits, resource) for each alias]}."""
        found = {}
        for kind in BINDING_TYPES:
            for resource in self.data.get(kind, []):
                access = 1 if not resource.get("writeonly") else 0
                access |= 2 if kind in ("ssbos", "images") and not resource.get("readonly") else 0
                aliases = found.setdefault((resource["set"], resource["binding"]), [])
                aliases.append((self.binding(kind, resource), access, resource))
        return found


def holds(ours, theirs):
    return all(
        math.isclose(ours[key], value, rel_tol=1e-6)
        if isinstance(ours.get(key), float)
        else ours.get(key) == value
        for key, value in theirs.items()
    )


def compare_tables(what, ours, theirs, complete):
    for key in sorted(ours.keys() | theirs.keys() if complete else theirs):
        if key not in ours or key not in theirs or not holds(ours[key], theirs[key]):
            yield f"{what} {key}: {ours.get(key)} against {theirs.get(key)}"


def compare_members(what, members, peer, type_id):
    ours = {member["offset"]: member for member in members}
    theirs = dict(peer.members(type_id)) if type_id else {}
    return list(compare_tables(f"{what} at", ours, theirs, peer.has_names))[:1]


def compare_binding(ours, aliases, peer):
    if ours.get("components"):
        ours = {**ours, "element": glsl_type(ours["scalar"], ours["components"])}
    access = 0
    for _, bits, _ in aliases:
        access |= bits
    declared = ACCESS.index(ours["access"])
    if access != declared if peer.has_names else access & ~declared:
        yield f"binding {ours['name']}: access {ours['access']} against {ACCESS[access]}"
    if not peer.has_names:  # the optimiser may have dropped members, or the first of the aliases
        aliases = [({"type": row["type"]}, bits, resource) for row, bits, resource in aliases]
    matching = [resource for row, _, resource in aliases if holds(ours, row)]
    if not matching:
        yield f"binding {ours} against {[row for row, _, _ in aliases]}"
    elif "members" in ours:
        yield from compare_members(ours["name"], ours["members"], peer, matching[0]["type"])


def compare_constants(shader, peer):
    ours = {constant["id"]: constant for constant in shader["spec_constants"]}
    theirs = {}
    for constant in peer.data.get("specialization_constants", []):
        row = theirs.setdefault(constant["id"], {})
        if not row or constant.get("name"):
            row.update(type=constant["type"], default=constant["default_value"])
        if constant.get("name"):
            row["name"] = constant["name"]
    yield from compare_tables("constant", ours, theirs, peer.has_names)

    entry = peer.data["entryPoints"][0]
    for axis, is_id in enumerate(entry["workgroup_size_is_spec_constant_id"]):
        value = shader["workgroup_spec_ids" if is_id else "workgroup_size"][axis]
        # It gives 0 for a size that LocalSizeId takes from an ordinary constant.
        if value != entry["workgroup_size"][axis] and (is_id or entry["workgroup_size"][axis]):
            yield f"workgroup axis {axis}: {value} against {entry['workgroup_size'][axis]}"


def differences(shader, module):
    try:
        peer = Peer(module)
    except subprocess.CalledProcessError as error:
        return [f"this spirv-cross cannot read it: {error.stderr.decode().strip()}"]
    ours = {(binding["set"], binding["binding"]): binding for binding in shader["bindings"]}
    theirs = peer.bindings()
    found = list(compare_tables("binding", ours, dict.fromkeys(theirs, {}), peer.has_names))
    for place in sorted(ours.keys() & theirs.keys()):
        found += compare_binding(ours[place], theirs[place], peer)
    block = peer.data.get("push_constants", [{}])[0].get("type")
    found += compare_members("push constant", shader["push_constants"], peer, block)
    return found + list(compare_constants(shader, peer))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--name", default="shaders", help="the registry's name")
    options = parser.parse_args(arguments)
    shaders = json.loads((options.directory / f"{options.name}.json").read_bytes())["shaders"]
    failures = 0
    for shader in shaders:
        found = differences(shader, options.directory / f"{shader['name']}.spv")
        failures += bool(found)
        for difference in found:
            print(f"{shader['name']}: {difference}")
    bindings = sum(len(shader["bindings"]) for shader in shaders)
    print(f"{len(shaders)} shaders with {bindings} bindings: {failures} differ")
    return 1 if failures or not shaders else 0


if __name__ == "__main__":
    sys.exit(main())
