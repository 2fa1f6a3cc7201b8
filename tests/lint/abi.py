"""Holds the public headers to their recorded ABI.

    abi.py check INCLUDE    fails if INCLUDE/moonrank/*.h break what INCLUDE/abi.txt records
    abi.py record INCLUDE   the same, and then adds what is new to the record

The record has types as the headers spell them, and numbers that x86-64 and aarch64 share.
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The library keeps these and lends them one at a time, so they can grow without a `size`.
LENT = {"mr_counters", "mr_explanation", "mr_factor_status", "mr_row", "mr_site_part"}
CONSTANT = re.compile(r"^#define (MR_\w+) \(?-?(?:\d+|U?INT\d+_M..)\)?$", re.MULTILINE)
PRELUDE = r"""
#include <moonrank/moonrank.h>
#include <stdio.h>
static void put_bytes(const char *key, const void *value, size_t size)
{
    printf("%s = ", key);
    while (size--)
        printf("%02x", ((const unsigned char *)value)[size]);
    puts("");
}
"""


def clang(include, source, *options):
    return subprocess.run(["clang", "-std=c11", f"-I{include}", *options, "-xc", "-"], input=source,
                          stdout=subprocess.PIPE, text=True, check=True).stdout


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def spelling(node):
    return node["type"]["qualType"].replace("_Bool", "bool")


def number(key, expression, suffix=""):
    return f'printf("{key} = %lld{suffix}\\n", (long long)({expression}));'


def describe_structure(node, functions):
    name = node["name"]
    yield number(f"size {name}", f"sizeof({name})")
    for field in children(node, "FieldDecl"):
        member = field["name"]
        yield number(f"field {name}.{member}", f"offsetof({name}, {member})", f" {spelling(field)}")
        if f"{name}_defaults" in functions and member != "size":
            yield (f'{{ {name} it = {name}_defaults(); '
                   f'put_bytes("default {name}.{member}", &it.{member}, sizeof it.{member}); }}')


def describe(tree):
    """C statements that print the facts of the headers, one to a line."""
    functions = {node["name"] for node in children(tree, "FunctionDecl")}
    for node in tree["inner"]:
        name, kind = node.get("name", ""), node["kind"]
        for constant in children(node, "EnumConstantDecl"):
            if constant["name"].startswith("MR_"):
                yield number(f"constant {constant['name']}", constant["name"])
        if not name.startswith("mr_"):
            continue
        if kind == "FunctionDecl":
            linkage = "exported" if children(node, "VisibilityAttr") else "inline"
            yield f'puts("function {name} = {linkage} {spelling(node)}");'
        elif kind == "TypedefDecl":
            yield f'puts("type {name} = {spelling(node)}");'
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            yield from describe_structure(node, functions)


def parse(text):
    return dict(line.split(" = ", 1) for line in text.splitlines() if not line.startswith("#"))


def measure(include):
    tree = json.loads(clang(include, PRELUDE, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    macros = CONSTANT.findall(clang(include, PRELUDE, "-E", "-dM"))
    statements = [*(number(f"constant {name}", name) for name in sorted(macros)), *describe(tree)]
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "facts")
        clang(include, PRELUDE + "int main(void) {\n" + "\n".join(statements) + "}", "-o", program)
        return parse(subprocess.check_output(program, text=True))


def can_grow(structure, recorded):
    return structure in LENT or f"field {structure}.size" in recorded


def breaks(recorded, present):
    for key, was in recorded.items():
        kind, name = key.split()
        if key not in present:
            yield f"{key} is gone"
        elif present[key] != was and not (kind == "size" and can_grow(name, recorded)):
            yield f"{key} was {was}, and is now {present[key]}"
    for key in sorted(present.keys() - recorded.keys()):
        kind, name = key.split()
        structure = name.split(".")[0]
        if kind != "field" or f"size {structure}" not in recorded:
            continue
        end = int(recorded[f"size {structure}"])
        if not can_grow(structure, recorded):
            yield f"{key} is new, but {structure} is fixed"
        elif int(present[key].split()[0]) < end:
            yield f"{key} lies in what older programs leave as padding: put it at {end} or beyond"


def main(verb, include):
    record = Path(include, "abi.txt")
    recorded, present = parse(record.read_text(encoding="utf-8")), measure(include)
    if problems := list(breaks(recorded, present)):
        sys.exit("\n".join(f"{record}: {problem}" for problem in problems))
    if verb == "record":
        lines = ["# What compiled programs rely on. `./dev abi` adds to it; nothing may change.",
                 *(f"{key} = {value}" for key, value in present.items())]
        record.write_text("\n".join(lines) + "\n", encoding="utf-8")
    elif present != recorded:
        print("The ABI has grown. Run ./dev abi, so that the new parts are held to it too.")


if __name__ == "__main__":
    main(*sys.argv[1:])
