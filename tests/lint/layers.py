"""Checks that the #include lines of the files named keep to the rooms of docs/contributing.md."""
import re
import sys
from pathlib import Path

# A room may include these, and whatever they may include.
MAY_USE = {
    "include": [],
    "engine": ["include"],
    "formats": ["engine"],
    "lua": ["formats"],
    "conf": ["lua"],
    "web": ["formats"],
    "slurm": ["conf"],
    "replay": ["slurm"],
    "serve": ["slurm", "web"],
    "cli": ["replay", "serve"],
    "tests": ["cli"],
    "examples": ["include"],
}

# The lowest room that may include each of these.
HEADER_ROOMS = {
    r"sys/(mman|random)\.h": "engine",  # For huge pages and hash seeds. The first match counts.
    r"yajl/.*|csv\.h|zlib\.h": "formats",
    r"(time|unistd|fcntl|signal|threads|pthread)\.h|sys/.*": "formats",
    r"lua\.h|lauxlib\.h|lualib\.h": "lua",
    r"yaml\.h|cyaml/.*": "conf",
    r"microhttpd\.h": "web",
    r"sqlite3\.h": "serve",
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def within_reach(room):
    return {room}.union(*(within_reach(used) for used in MAY_USE[room]))


def fault(room, bracket, header):
    """What is wrong with this include in this room, or None."""
    if ".." in Path(header).parts:
        return "name headers from the top of the tree"
    owner = None
    if bracket == '"' or Path(header).is_file():
        owner = Path(header).parts[0]
    elif room != "examples":
        owner = next((r for pattern, r in HEADER_ROOMS.items() if re.fullmatch(pattern, header)),
                     None)
    if owner in MAY_USE and owner not in within_reach(room):
        return f"{room}/ may not use what belongs to {owner}/"
    return None


def faults(path):
    room = path.parts[0]
    if room not in MAY_USE:
        yield f"{path}: {room} is not a room; add it to {__file__}"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        if include and (why := fault(room, *include.groups())):
            yield f"{path}:{number}: {include[2]}: {why}"


if __name__ == "__main__":
    sys.exit("\n".join(line for name in sys.argv[1:] for line in faults(Path(name))) or 0)
