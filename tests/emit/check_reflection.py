#!/usr/bin/env python3
"""Compares a manifest with what spirv-cross finds in the modules beside it.

Give it the output of `spvgen build --emit c,spv`. With -O0, names are compared too, and both must
list the same things. An optimised module has lost its names and whatever it does not use, so only
what is left in it is compared.
"""

import argparse
import array
import itertools
import json
import math
import re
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
    "subpass_inputs": "input_attachment",
    "acceleration_structures": "acceleration_structure",
    "tensors": "tensor",
}
STAGES = {
    "comp": "compute",
    "vert": "vertex",
    "tesc": "tessellation_control",
    "tese": "tessellation_evaluation",
    "geom": "geometry",
    "frag": "fragment",
    "rgen": "ray_generation",
    "rint": "intersection",
    "rahit": "any_hit",
    "rchit": "closest_hit",
    "rmiss": "miss",
    "rcall": "callable",
}
ACCESS = ["none", "read", "write", "read_write"]
PREFIXES = {"float32": "", "int32": "i", "uint32": "u", "float16": "f16", "float64": "d"}
SCALARS = {"float32": "float", "int32": "int", "uint32": "uint", "float64": "double"}
LONGEST_FLATTENED_ARRAY = 16
MATRIX_KEYS = ("matrix_stride", "row_major")
SPELLING = re.compile(r"(u?int|float|double|bool)(\d+_t)?$|\w*(vec|mat)\d")
WRITABLE = ("ssbos", "images", "tensors")


class NotComparable(Exception):
    """spirv-cross does not evaluate the length of an array that a constant sizes."""


def glsl_type(scalar, components, columns=1):
    if columns > 1:
        rows = components // columns
        shape = f"{columns}x{rows}" if rows != columns else rows
        return f"{PREFIXES[scalar]}mat{shape}"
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

    def __init__(self, module, program):
        code = without_cooperative_matrices(module.read_bytes())
        command = [program, "-", "--reflect"]
        output = subprocess.run(command, input=code, capture_output=True, check=True)
        self.data = json.loads(output.stdout)
        self.types = self.data.get("types", {})
        self.has_names = code.count(b"main\0") > 1  # the entry point has one anyway
        for entry in self.types.values():
            for member in entry.get("members", []):
                member["type"] = self.innermost(member)

    def innermost(self, member):
        """Inner dimensions and pointers are entries of their own among the types."""
        while not member.get("physical_pointer"):
            entry = self.types.get(member["type"], {"members": [None]})
            if entry.get("members"):
                return member["type"]
            if "members" in entry:
                return entry["name"] if SPELLING.match(entry["name"]) else member["type"]
            member = entry
        return "uint64_t"

    def members(self, type_id, prefix="", base=0):
        for member in self.types[type_id]["members"]:
            name, offset = prefix + member["name"], base + member["offset"]
            is_struct = member["type"] in self.types
            count = math.prod(member.get("array", [1]))
            if is_struct and "array" not in member:
                yield from self.members(member["type"], name + ".", offset)
                continue
            is_literal = all(member.get("array_size_is_literal", []))  # or else the length's id
            is_opened = is_struct and is_literal and count <= LONGEST_FLATTENED_ARRAY
            if is_struct and not is_literal:
                raise NotComparable
            if not is_opened or count == 0:
                spelling = "struct" if is_struct else member["type"]
                row = {"type": spelling + (f"[{count or ''}]" if "array" in member else "")}
                row = row if is_literal else {}
                row.update({key: member[key] for key in MATRIX_KEYS if key in member})
                yield (offset, is_struct), {**row, **({"name": name} if self.has_names else {})}
            if is_opened:
                yield from self.elements(member, name, offset)

    def elements(self, member, name, offset):
        lengths = [length or 1 for length in reversed(member["array"])]
        stride = member["array_stride"] // math.prod(lengths[1:])
        for i, index in enumerate(itertools.product(*map(range, lengths))):
            subscripts = "".join(f"[{number}]" for number in index)
            yield from self.members(member["type"], f"{name}{subscripts}.", offset + i * stride)

    def binding(self, kind, resource):
        row = {"type": BINDING_TYPES[kind]}
        if all(resource.get("array_size_is_literal", [])):
            row["count"] = math.prod(resource.get("array", [1]))
        if resource["type"] in self.types:
            row["min_size"] = resource["block_size"]
            last = (self.types[resource["type"]]["members"] or [{}])[-1]
            if kind == "ssbos" and "array" in last:
                row["stride"] = last["array_stride"]
                if last["type"] not in self.types:
                    row["element"] = last["type"]
        elif kind == "subpass_inputs":
            row["input_attachment_index"] = resource["input_attachment_index"]
            row["multisampled"] = "MS" in resource["type"] or None
        elif kind in ("images", "textures", "separate_images"):
            shape = resource["type"].removesuffix("Shadow")
            row["arrayed"] = shape.endswith("Array")
            row["multisampled"] = "MS" in shape or None
            if kind == "textures":
                row["shadow"] = shape != resource["type"] or None
            row["dimension"] = re.search("1D|2D|3D|Cube|Buffer", shape)[0].lower()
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
                access |= 2 if kind in WRITABLE and not resource.get("readonly") else 0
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
    ours = {(member["offset"], member["type"].startswith("struct")): member for member in members}
    try:
        theirs = dict(peer.members(type_id)) if type_id else {}
    except NotComparable:
        return []
    return list(compare_tables(f"{what} at", ours, theirs, peer.has_names))[:1]


def compare_binding(ours, aliases, peer):
    if ours.get("components"):
        element = glsl_type(ours["scalar"], ours["components"], ours.get("columns", 1))
        ours = {**ours, "element": element}
    access = 0
    for _, bits, _ in aliases:
        access |= bits
    declared = ACCESS.index(ours["access"])
    if access != declared if peer.has_names else access & ~declared:
        yield f"binding {ours['name']}: access {ours['access']} against {ACCESS[access]}"
    if not peer.has_names:  # the optimiser may have dropped members, or the first of the aliases
        aliases = [({"type": row["type"]}, bits, resource) for row, bits, resource in aliases]
    for key in ("count", "min_size"):  # the union of aliases
        values = [row[key] for row, _, _ in aliases if key in row]
        for row, _, _ in aliases if values else []:
            row[key] = 0 if key == "count" and 0 in values else max(values)
    matching = [resource for row, _, resource in aliases if holds(ours, row)]
    if not matching:
        yield f"binding {ours} against {[row for row, _, _ in aliases]}"
    elif "members" in ours:
        name, members = ours["name"], ours["members"]
        found = [compare_members(name, members, peer, resource["type"]) for resource in matching]
        yield from min(found, key=len)


def compare_constants(shader, peer):
    ours = {constant["id"]: constant for constant in shader["spec_constants"]}
    theirs = {}
    for constant in peer.data.get("specialization_constants", []):
        row = theirs.setdefault(constant["id"], {})
        if not row or constant.get("name"):
            row["type"] = constant["type"]
            if "default_value" in constant:  # it has none for the rarer types
                row["default"] = constant["default_value"]
        if constant.get("name"):
            row["name"] = constant["name"]
    yield from compare_tables("constant", ours, theirs, peer.has_names)

    entry = peer.data["entryPoints"][0]
    stage = STAGES.get(entry["mode"], entry["mode"])
    if (shader["stage"], shader["entry_point"]) != (stage, entry["name"]):
        yield f"entry point {shader['stage']} {shader['entry_point']} against {entry}"
    for axis, is_id in enumerate(entry.get("workgroup_size_is_spec_constant_id", [])):
        value = shader["workgroup_spec_ids" if is_id else "workgroup_size"][axis]
        # It gives 0 for a size that LocalSizeId takes from an ordinary constant.
        if value != entry["workgroup_size"][axis] and (is_id or entry["workgroup_size"][axis]):
            yield f"workgroup axis {axis}: {value} against {entry['workgroup_size'][axis]}"


def peer_leaves(peer, variable, name):
    """The name and type of each part of an input or output, with no subscripts or lengths."""
    if variable["type"] not in peer.types:
        yield name, variable["type"]
        return
    for member in peer.types[variable["type"]]["members"]:
        yield from peer_leaves(peer, member, f"{name}.{member['name']}")


def compare_variables(kind, ours, peer):
    """spirv-cross lists blocks whole, and gives no location for members that do not state one."""
    unmatched = list(ours)
    for variable in peer.data.get(kind, []):
        if variable["type"] in peer.types:
            leaves = list(peer_leaves(peer, variable, ""))
            parts = [
                our
                for our in ours
                for name, spelling in leaves
                if ("." + re.sub(r"\[\d+\]", "", our["name"])).endswith(name)
                and our["type"].partition("[")[0] == spelling
            ]
            starts = [our["location"] for our in parts]
            fits = len(parts) >= len(leaves) and variable.get("location", starts[0]) in starts
            fits = fits or not peer.has_names
        else:
            count = math.prod(variable.get("array", []))
            parts = [
                our
                for our in ours
                if our["location"] == variable.get("location")
                and our["type"].partition("[")[0] == variable["type"]
                and (not peer.has_names or our["name"] == variable["name"])
                and (
                    not all(variable.get("array_size_is_literal", []))
                    or count == our.get("vertex_count", 1) * array_length(our["type"])
                )
            ]
            fits = bool(parts)
        unmatched = [our for our in unmatched if our not in parts]
        if not fits:
            yield f"{kind}: nothing like {variable} in {ours}"
    if peer.has_names and unmatched:
        yield f"{kind}: spirv-cross lacks {unmatched}"


def array_length(spelling):
    return int(spelling.partition("[")[2].rstrip("]") or 1)


def differences(shader, module, program="spirv-cross"):
    try:
        peer = Peer(module, program)
    except subprocess.CalledProcessError as error:
        return [f"this spirv-cross cannot read it: {error.stderr.decode().strip()}"]
    ours = {(binding["set"], binding["binding"]): binding for binding in shader["bindings"]}
    for block in shader["storage_blocks"]:
        place = block["set"], block["binding"]
        ours[place] = {**ours[place], "members": block["members"]}
    theirs = peer.bindings()
    found = list(compare_tables("binding", ours, dict.fromkeys(theirs, {}), peer.has_names))
    for place in sorted(ours.keys() & theirs.keys()):
        found += compare_binding(ours[place], theirs[place], peer)
    block = peer.data.get("push_constants", [{}])[0].get("type")
    found += compare_members("push constant", shader["push_constants"], peer, block)
    for kind in ("inputs", "outputs"):
        found += compare_variables(kind, shader.get(kind, []), peer)
    return found + list(compare_constants(shader, peer))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--name", default="shaders", help="the registry's name")
    parser.add_argument("--spirv-cross", default="spirv-cross", help="the program to compare with")
    options = parser.parse_args(arguments)
    shaders = json.loads((options.directory / f"{options.name}.json").read_bytes())["shaders"]
    failures = 0
    for shader in shaders:
        module = options.directory / f"{shader['name']}.spv"
        found = differences(shader, module, options.spirv_cross)
        failures += bool(found)
        for difference in found:
            print(f"{shader['name']}: {difference}")
    bindings = sum(len(shader["bindings"]) for shader in shaders)
    print(f"{len(shaders)} shaders with {bindings} bindings: {failures} differ")
    return 1 if failures or not shaders else 0


if __name__ == "__main__":
    sys.exit(main())
