"""Writes the parts of the manual, the Lua definitions and the OpenAPI schema that list job fields.

    generate.py write PROGRAM    rewrites them
    generate.py check PROGRAM    fails if one of them is stale

PROGRAM is print_fields, which prints the table of engine/jobs/fields.h.
"""
import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]
START = "Written by ./dev generate from engine/jobs/fields.h: {}."
END = "End of generated lines."
UNITS = {"time": "In Unix time.", "duration": "In seconds.", "memory": "In MiB."}


def sentences(*parts):
    return " ".join(filter(None, parts))


def endless_word(field):
    return "never" if field.unit == "time" else "unlimited"


def lua_help(field):
    return sentences(field.help, UNITS.get(field.unit),
                     field.may_endless and f"`math.huge` means {endless_word(field)}.")


def markdown_table(titles, rows):
    """Blank lines set the table apart from the comments around it."""
    head, *body = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row)
                   for row in [titles, *rows])
    return ["", head, "|" + "---|" * len(titles), *body, ""]


def policy_table(fields):
    return markdown_table(
        ["Field", "Type", "Owner sets it", "Meaning"],
        [[f"`{field.name}`", field.type, "yes" if field.owner_sets else "no", lua_help(field)]
         for field in fields if field.in_policies and not field.need])


def needs_table(fields):
    return markdown_table(
        ["Need", "Field of `job`", "Type", "Meaning"],
        [[f"`{field.need}`", f"`{field.name}`", field.type, lua_help(field)]
         for field in fields if field.need])


def columns_table(fields):
    return markdown_table(
        ["Column", "Also", "Value", "Meaning"],
        [[f"`{field.name}`", ", ".join(f"`{alias}`" for alias in field.aliases),
          field.unit or ("string" if field.type == "string" else "integer"),
          sentences(field.help, field.may_endless and f"May be `{endless_word(field)}`.")]
         for field in fields if field.in_files])


def lua_class(fields):
    """The help of a field that must be asked for goes above it, to keep the lines short."""
    lines = []
    for field in (field for field in fields if field.in_policies):
        head = f"---@field {field.name} {field.type.replace('float', 'number')}"
        lines += ([f"---{lua_help(field)}", f"{head} Needs `{field.need}`."] if field.need
                  else [f"{head} {lua_help(field)}"])
    return lines


def schema_property(field, more_types, note):
    types = ["string" if field.type == "string" else "integer", *filter(None, more_types)]
    kind = f"type: {json.dumps(types) if types[1:] else types[0]}"
    if field.unit == "state":
        kind = "enum: [ready, blocked, held, running]"
    description = json.dumps(sentences(field.help, UNITS.get(field.unit), note))
    return f"        {field.name}: {{{kind}, description: {description}}}"


def row_schema(fields):
    return [schema_property(field, [(field.may_unset or field.may_endless) and "null"],
                            field.private and "Private.")
            for field in fields if field.in_ranking]


def job_schema(fields):
    return [schema_property(field, [field.may_endless and "string", field.may_unset and "null"],
                            sentences(field.may_endless and f"May be `{endless_word(field)}`.",
                                      field.may_unset and "Null means the default."))
            for field in fields if field.in_files]


def generated_lines(tables):
    """For each file, the lines of each of its named regions."""
    return {
        "docs/reference/policy-interface.md": {
            "job_table": policy_table(tables.job), "needs_table": needs_table(tables.job),
            "peers_table": policy_table(tables.peers)},
        "docs/reference/job-files.md": {"columns_table": columns_table(tables.job)},
        "lua/definitions/moonrank.lua": {"job_class": lua_class(tables.job),
                                         "peers_class": lua_class(tables.peers)},
        "web/openapi.yaml": {"row_schema": row_schema(tables.job),
                             "job_schema": job_schema(tables.job)},
    }


def fill_regions(path, text, regions):
    for name, lines in regions.items():
        region = re.search(rf"{re.escape(START.format(name))}.*\n((?:.*\n)*?).*{END}", text)
        if not region:
            sys.exit(f"{path}: restore the lines '{START.format(name)}' and '{END}'")
        text = text[:region.start(1)] + "\n".join(lines) + "\n" + text[region.end(1):]
    return text


def main(verb, program):
    tables = json.loads(subprocess.check_output([program]),
                        object_hook=lambda members: SimpleNamespace(**members))
    stale = []
    for path, regions in generated_lines(tables).items():
        old = (ROOT / path).read_text(encoding="utf-8")
        new = fill_regions(path, old, regions)
        if new != old and verb == "write":
            (ROOT / path).write_text(new, encoding="utf-8")
        elif new != old:
            stale.append(f"{path} does not match engine/jobs/fields.h: run ./dev generate")
    return "\n".join(stale) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
