#!/usr/bin/env python3
"""Compares `spivot spirv-cross` with SPIRV-Cross in what hosts depend on: reflection, Metal's indices and entry names.

Usage: tools/compare_spirv_cross.py SPIVOT FOLDER [--spirv-cross PROGRAM] [--only MODE,...] [--floor COUNT]
                                    [--same MODE=COUNT,...]

FOLDER holds .spv files, as `score - --export FOLDER` writes them. Both tools get the same flags, and the indices are read
from the Metal that each wrote. A difference that no rule below explains is printed, and is a failure.
"""

import argparse
import json
import re
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

METAL = ["--msl", "--msl-version", "30100", "--msl-texture-buffer-native"]
MODES = {
    "reflection": ["--reflect"],
    "indices": METAL,
    "decoration-binding": [*METAL, "--msl-decoration-binding"],
    "argument-buffers": [*METAL, "--msl-argument-buffers", "--msl-argument-buffer-tier", "1"],
    "features": [
        *METAL, "--msl-framebuffer-fetch", "--msl-multiview", "--msl-argument-buffers", "--msl-discrete-descriptor-set", "1",
        "--msl-force-active-argument-buffer-resources",
    ],
}
OP_NAME, OP_VARIABLE, OP_DECORATE, BINDING, DESCRIPTOR_SET, PUSH_CONSTANT = 5, 59, 71, 33, 34, 9
# Capabilities, extensions, imports, the memory model, entry points, modes, strings and sources.
BEFORE_NAMES = {17, 10, 11, 14, 15, 16, 331, 7, 4, 3, 2}

# A place in the output, what spivot has there and what SPIRV-Cross has. None is for nothing.
Difference = tuple[str, Any, Any]

IN_METAL = "(?!reflection).*"

# For each reason: the modes, and patterns for the place, for spivot's value and for that of SPIRV-Cross, as JSON.
EXPLANATIONS: dict[str, list[tuple[str, str, str, str]]] = {
    "spivot leaves out what has no effect, or a sampler that nothing samples with": [(IN_METAL, "set.*|push.*", "null", ".*")],
    "spivot takes no buffer of views where it needs none": [("features", "views buffer", "null", "24")],
    "spivot has one member for resources that share a binding, and pads the other's id": [
        (IN_METAL, r"_padding\d+ id", ".*", "null")
    ],
    "spivot fills a gap in an argument buffer by keeping unused resources, which come last": [
        ("argument-buffers", "set.* id", ".*", "null")
    ],
    "spivot passes a texel buffer to a function with a sampler, which nothing reads": [
        (IN_METAL, "texel set.* sampler( id)?", ".*", "null")
    ],
    "SPIRV-Cross writes no Metal entry point for NVIDIA's mesh shaders": [(IN_METAL, "entry", '"main0"', "null")],
    "SPIRV-Cross has no name for the type": [("reflection", ".*/type", ".*", r'"\?\?\?"')],
    "SPIRV-Cross takes a long vector for a scalar or a cooperative vector": [("reflection", ".*/(type|name)", '"vector<.*', ".*")],
    "spivot gives a tile shader no workgroup size, since its shading rate sets that": [
        ("reflection", "entryPoints/./workgroup_size.*", "null", r"\[(16, 16, 1|false, false, false)\]")
    ],
}


def with_resource_names(module: bytes) -> bytes:
    """Names each resource for its set and binding, by which the arguments of the two outputs are paired."""
    words = struct.unpack(f"<{len(module) // 4}I", module)
    instructions, at = [], 5
    while at < len(words):
        instructions.append((words[at] & 0xFFFF, words[at : at + (words[at] >> 16)]))
        at += words[at] >> 16
    numbers = {(each[1], each[2]): each[3] for op, each in instructions if op == OP_DECORATE and len(each) == 4}
    names = {}
    for variable, space in (each[2:4] for op, each in instructions if op == OP_VARIABLE):
        if space == PUSH_CONSTANT:
            names[variable] = f"pushI{variable}x"
        elif (variable, BINDING) in numbers:
            names[variable] = f"Set{numbers.get((variable, DESCRIPTOR_SET), 0)}Binding{numbers[variable, BINDING]}I{variable}x"
    added = b""
    for variable, name in names.items():
        text = name.encode().ljust(len(name) // 4 * 4 + 4, b"\0")
        added += struct.pack("<2I", (2 + len(text) // 4) << 16 | OP_NAME, variable) + text
    pieces = [module[:20]]
    for op, each in instructions:
        if op not in BEFORE_NAMES:
            pieces.append(added)
            added = b""
        if op != OP_NAME or each[1] not in names:
            pieces.append(struct.pack(f"<{len(each)}I", *each))
    return b"".join(pieces)


def indices(metal: str) -> dict[str, Any]:
    """The entry point's name, and the first index of each resource in each of Metal's tables."""
    entry = re.search(r"^(?:\[\[.*?\]\] ?)*(?:vertex|fragment|kernel|\[\[mesh\]\]|\[\[object\]\]) \S+ (\w+)\(", metal, re.M)
    found: dict[str, Any] = {"entry": entry and entry[1]}
    texel_buffers = set(re.findall(r"texture_buffer<[^>]*> (Set\d+Binding\d+)", metal))
    for name, table, index in re.findall(r"\b(\w+)(?:\[\d+\])? \[\[(buffer|texture|sampler|id)\((\d+)\)", metal):
        resource = re.search(r"Set\d+Binding\d+|push", name)
        if table == "id" and re.search("Smplr|_sampler", name):
            table = "sampler id"
        key = f"{resource[0].lower() if resource else auxiliary_name(name)} {table}"
        if resource and resource[0] in texel_buffers and "sampler" in table:
            key = f"texel {key}"
        found[key] = min(found.get(key, int(index)), int(index))
    return found


def auxiliary_name(name: str) -> str:
    """One name for a buffer that both tools add."""
    descriptors = re.fullmatch(r"(?:spvDescriptorSet|set)(\d+)", name)
    if descriptors:
        return f"arguments of set {descriptors[1]}"
    return {"spvBufferSizeConstants": "buffer_sizes", "spvDrawIndex": "draw", "spvViewMask": "views"}.get(name, name)


def differences(place: str, ours: Any, theirs: Any) -> Iterator[Difference]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from differences(f"{place}/{key}".lstrip("/"), ours.get(key), theirs.get(key))
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs)):
            yield from differences(f"{place}/{index}", *pair)
    elif ours != theirs:
        yield place, ours, theirs


def explanation(mode: str, difference: Difference) -> str | None:
    texts = (mode, difference[0], json.dumps(difference[1]), json.dumps(difference[2]))
    for reason, rules in EXPLANATIONS.items():
        if any(all(re.fullmatch(pattern, text) for pattern, text in zip(rule, texts)) for rule in rules):
            return reason
    return None


def verdicts(spivot: str, peer: str, mode: str, flags: list[str], path: Path) -> set[str]:
    module = path.read_bytes() if mode == "reflection" else with_resource_names(path.read_bytes())
    theirs = subprocess.run([peer, "-", *flags], input=module, capture_output=True)
    if theirs.returncode != 0:
        return {"not compared: SPIRV-Cross fails"}
    ours = subprocess.run([spivot, "spirv-cross", "-", *flags], input=module, capture_output=True)
    if ours.returncode == 1:
        is_for_host = b"SPIRV-Cross" in ours.stderr
        return {"not compared: spivot " + ("would need another host" if is_for_host else "cannot translate it")}
    if ours.returncode != 0:
        return {f"UNEXPLAINED {path.name}: spivot ends with status {ours.returncode}"}
    read = json.loads if mode == "reflection" else indices
    found = differences("", *(read(run.stdout.decode(errors="replace")) for run in (ours, theirs)))
    reasons = {explanation(mode, each) or f"UNEXPLAINED {path.name}: {json.dumps(each)[:300]}" for each in found}
    return reasons or {"same"}


def counts_by_mode(text: str) -> dict[str, int]:
    counts = {mode: int(count) for mode, count in (pair.split("=") for pair in text.split(","))}
    if not counts.keys() <= MODES.keys():
        raise ValueError(text)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spivot")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spirv-cross", default="spirv-cross")
    parser.add_argument("--only", default=",".join(MODES))
    parser.add_argument("--floor", type=int, default=1, help="fail if fewer modules are compared in a mode")
    parser.add_argument("--same", type=counts_by_mode, default={}, help="fail if fewer have no difference at all")
    arguments = parser.parse_args()
    paths, has_failed = sorted(arguments.folder.glob("*.spv")), False
    for mode in arguments.only.split(","):
        with ThreadPoolExecutor(2) as pool:
            each = pool.map(lambda path: verdicts(arguments.spivot, arguments.spirv_cross, mode, MODES[mode], path), paths)
            counts = Counter(verdict for module in each for verdict in module)
        print(f"{mode}: {len(paths)} modules")
        for verdict, count in counts.most_common():
            print(f"{count:6}  {verdict}")
        compared = len(paths) - sum(count for verdict, count in counts.items() if verdict.startswith("not compared"))
        has_failed |= compared < arguments.floor or counts["same"] < arguments.same.get(mode, 0)
        has_failed |= any(verdict.startswith("UNEXPLAINED") for verdict in counts)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
