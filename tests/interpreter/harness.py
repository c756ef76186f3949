"""Runs modules through run_modules.c, on the interpreter or on a Vulkan device."""

import json
import subprocess
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

SAMPLED, IMAGE, TEXELS, BUFFER = 1, 3, 5, 7  # VkDescriptorType
OK, UNSUPPORTED, INVALID, TOO_LARGE, ENDLESS = range(5)  # SimStatus


@dataclass
class Bound:
    """What is bound, where a plain array as a buffer will not do."""

    data: np.ndarray
    kind: int = BUFFER
    settings: tuple = ()  # more words of the job
    binding: int = None  # by default, the next; the same again makes an array
    aliases: bool = False  # it is the same memory as the one before


def image(data, vulkan_format, extent, *, kind=IMAGE, view=1, levels=1, layers=1,
          swizzle=(0, 0, 0, 0), sampler=(0, 0, 2, 2, 2, 0), settings=(), binding=None):
    """A sampler is its filter, mipmap mode, three address modes and border colour."""
    words = ("view", view, vulkan_format, *extent, levels, layers, *swizzle, "sampler", *sampler)
    return Bound(data, kind, (*words, *settings), binding)


class Harness:
    def __init__(self, program, directory, environment=None):
        self.directory = directory
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        encoding="utf-8", env=environment)

    def close(self):
        self.process.stdin.close()
        assert self.process.wait() == 0

    def ask(self, *words):
        self.process.stdin.write("\t".join(map(str, words)) + "\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer.endswith("\n"), f"run_modules ended with status {self.process.wait()}"
        return json.loads(answer, object_hook=lambda fields: SimpleNamespace(**fields))

    def run(self, module, items=(), *settings, on="simulator", groups=(1, 1, 1), subgroup=32,
            push=(), constants=None):
        """The result has the items' arrays afterwards as `arrays`."""
        words = [on, module, "groups", *groups, "subgroup", subgroup]
        for word in push:
            words += ["push", word]
        for number, bits in (constants or {}).items():
            words += ["constant", number, bits]
        items = [item if isinstance(item, Bound) else Bound(item) for item in items]
        paths, binding, element = [], -1, 0
        for item in items:
            element = element + 1 if item.binding == binding else 0
            binding = binding + 1 if item.binding is None else item.binding
            paths.append(paths[-1] if item.aliases else self.directory / f"item{len(paths)}")
            item.data.tofile(paths[-1])
            words += ["bind", item.kind, binding, element, paths[-1], *item.settings]
        result = self.ask(*words, *settings)
        result.arrays = [np.fromfile(f"{path}.out", item.data.dtype).reshape(item.data.shape)
                         for path, item in zip(paths, items)]
        return result
