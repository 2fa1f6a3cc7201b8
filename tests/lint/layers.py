"""Checks the #include lines of the files named: the order of the modules in
docs/internals/contributing.md, the engine's private headers, and that no files include each other
in a cycle."""
import graphlib
import re
import sys
from pathlib import Path

# A module may include these, and whatever they may include. The longest matching name counts.
MAY_USE = {
    "include": [],
    "util": ["include"],
    "util/os": ["util"],
    "engine": ["util"],
    "sched": ["engine"],
    "formats": ["engine", "util/os"],
    "explain": ["formats", "sched"],
    "lua": ["formats"],
    "conf": ["lua", "sched"],
    "web": ["explain"],
    "sources": ["conf"],
    "replay": ["sources"],
    "serve": ["sources", "web"],
    "cli": ["replay", "serve"],
    "tests": ["cli"],
    "examples": ["include"],
}

# The lowest module that may include each of these system headers. The first match counts.
SYSTEM_HEADERS = {
    r"sys/(mman|random)\.h": "util",  # For huge pages and hash seeds.
    r"(time|unistd|fcntl|signal|threads|pthread)\.h|sys/.*": "util/os",
    r"yajl/.*|csv\.h|zlib\.h": "formats",
    r"lua\.h|lauxlib\.h|lualib\.h": "lua",
    r"yaml\.h|cyaml/.*": "conf",
    r"microhttpd\.h": "web",
    r"sqlite3\.h": "serve",
}

# The engine's headers that other modules may include. Each carries this line.
ENGINE_INTERFACE = "/* Part of the engine's internal interface: other modules may include it. */"

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def module_of(path):
    return max((name for name in MAY_USE if f"{path}".startswith(f"{name}/")), key=len,
               default=None)


def within_reach(module):
    return {module}.union(*(within_reach(used) for used in MAY_USE[module]))


def is_engine_interface(header):
    path = Path(header)
    return path.is_file() and ENGINE_INTERFACE in path.read_text(encoding="utf-8")


def fault(module, bracket, header):
    """What is wrong with this include in this module, or None."""
    if ".." in Path(header).parts:
        return "name headers from the top of the tree"
    owner = None
    if bracket == '"' or Path(header).is_file():
        owner = module_of(header)
    elif module != "examples":
        owner = next((lowest for pattern, lowest in SYSTEM_HEADERS.items()
                      if re.fullmatch(pattern, header)), None)
    if owner and owner not in within_reach(module):
        return f"{module}/ may not use what belongs to {owner}/"
    if owner == "engine" and module not in ("engine", "tests") and not is_engine_interface(header):
        return "this header is private to the engine: see engine/host.h"
    return None


def includes(path):
    """The line number, opening bracket and header of each #include."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if include := INCLUDE.match(line):
            yield number, *include.groups()


def layer_faults(path):
    module = module_of(path)
    if not module:
        yield f"{path}: {path.parts[0]} is not a module; add it to {__file__}"
        return
    for number, bracket, header in includes(path):
        if why := fault(module, bracket, header):
            yield f"{path}:{number}: {header}: {why}"


def cycle_faults(paths):
    uses = {str(path): {header for _, _, header in includes(path)} for path in paths}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "include cycle: " + " -> ".join(reversed(error.args[1]))


def main(paths):
    faults = [line for path in paths for line in layer_faults(path)] + list(cycle_faults(paths))
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
