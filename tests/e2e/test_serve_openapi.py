"""web/openapi.yaml says all that the server does, and nothing else."""

import json
import re
from urllib.parse import urlencode

import jsonschema
import pytest
import yaml

from daemon import Daemon
from feed import Feed
from program import ROOT, UNIVERSITY

TEXT = (ROOT / "web" / "openapi.yaml").read_text()
DOCUMENT = yaml.safe_load(TEXT)
CONFIG = """
site_factors:
  - {name: x, policy: xfactor, weight: 1000}
  - {name: odd, formula: "assert(#job.name:rep(2) % 10 ~= 0) and 1", shadow: true}
"""
ONLY_IF_ASKED = {"versus", "try", "unchanged", "suggestions"}


def resolved(node):
    """Without references, and with each `allOf` as one object."""
    if isinstance(node, list):
        return [resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return resolved(DOCUMENT["components"][kind][name])
    if "allOf" in node:
        return {"type": "object", "properties": {name: schema for part in resolved(node["allOf"])
                                                 for name, schema in part["properties"].items()}}
    return {key: resolved(value) for key, value in node.items()}


def strict(schema):
    """The same, but wanting every field that it lists and no other."""
    if "oneOf" in schema:
        return {"oneOf": [strict(choice) for choice in schema["oneOf"]]}
    if "items" in schema:
        return {**schema, "items": strict(schema["items"])}
    if "properties" not in schema:
        return schema
    fields = {name: strict(field) for name, field in schema["properties"].items()}
    return {**schema, "properties": fields, "additionalProperties": False,
            "required": [name for name in fields if name not in ONLY_IF_ASKED]}


OPERATIONS = {path: resolved(item["get"]) for path, item in DOCUMENT["paths"].items()
              if "get" in item and "security" not in item["get"]}


@pytest.fixture(name="daemon")
def running_daemon(write):
    config = write("c.yaml", CONFIG)
    with Daemon(*UNIVERSITY, "-c", config, "--history", config.with_name("h.db")) as daemon:
        daemon.get("starts?limit=0")
        daemon.wait_until_idle()
        yield daemon


def check_reply(daemon, path, query, status):
    in_path = "" if "id" in query else daemon.get("jobs?limit=1")["jobs"][0]["id"]
    reply = daemon.request(path.format(id=in_path) + "?" + urlencode(query))
    assert reply.status == status, (query, reply.text)
    responses = OPERATIONS[path]["responses"]
    content = responses["200" if status == 200 else "default"]["content"]
    schema = content[reply.headers.get_content_type()].get("schema")
    if schema:
        jsonschema.validate(json.loads(reply.text), strict(schema))


@pytest.mark.parametrize("path", OPERATIONS)
def test_each_documented_parameter_works_and_replies_are_as_described(daemon, path):
    rows = daemon.get("jobs")["jobs"]
    first = rows[0]
    examples = {**first, "job": first["id"], "vs": rows[-1]["id"], "q": "1", "offset": 1,
                "limit": 1, "buckets": 3, "horizon": "6h", "policy": "x", "after": 9, "wait": "1s",
                "name": first["user"], "try": "time_limit=1h"}
    parameters = OPERATIONS[path].get("parameters", [])
    needed = {p["name"]: examples[p["name"]] for p in parameters if p.get("required")}
    needed.update({"after": examples["after"]} if path.endswith("status") else {})
    needed.update({"name": examples["name"]} if path.endswith("user") else {})
    check_reply(daemon, path, needed, 200)
    needed.update({"id": examples["id"]} if path.endswith("starts") else {})
    needed.update({"job": examples["job"]} if path.endswith("history") else {})
    for parameter in parameters:
        name, schema = parameter["name"], parameter["schema"]
        limits = {key: schema[key] for key in ("default", "minimum", "maximum") if key in schema}
        for value in [*(schema.get("enum") or [examples[name]]), *limits.values()]:
            check_reply(daemon, path, {**needed, name: value}, 200)
        for key, step in (("minimum", -1), ("maximum", 1)):
            if key in limits:
                check_reply(daemon, path, {**needed, name: limits[key] + step}, 400)


def test_the_feeds_replies_are_as_described(tmp_path):
    with Feed(tmp_path) as feed:
        for method, path, body in [
                ("post", "jobs", [{"id": "a", "x": 1}, {"id": "b", "state": "running"}]),
                ("patch", "jobs/{id}", {"time_limit": "unlimited", "eligible": "never"}),
                ("post", "take", {"key": "k"}), ("get", "running", None),
                ("post", "take", {"key": "k", "count": 2, "lease": "1m"}),
                ("delete", "jobs/{id}", None)]:
            operation = resolved(DOCUMENT["paths"]["/api/v1/" + path][method])
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            assert operation["security"] == [{"token": []}]
            reply = feed.call(method.upper(), path.format(id="a"), body)
            jsonschema.validate(reply, strict(schema))


def test_every_route_and_parameter_is_documented(daemon):
    source = "".join((ROOT / path).read_text()
                     for path in ("web/http/router.c", "serve/feed/routes.c"))
    source = re.sub(r'"\s+"', "", source)  # Joins the parts of a long string.
    routes = re.findall(r'\{"(\w+)", "(/[^"]*)", \w+,\s+(?:\.params = )?(?:"([^"]*)"|NULL)', source)
    served = {(method, path.replace("jobs/*", "jobs/{id}").rstrip("*")):
              set(names.split(",")) - {""} for method, path, names in routes}
    served["GET", "/openapi.yaml"] = set()
    assert served == {(method.upper(), path): {p["name"] for p in resolved(operation).get(
        "parameters", []) if p["in"] == "query"} for path, item in DOCUMENT["paths"].items()
        for method, operation in item.items() if method != "parameters"}
    assert daemon.request("/openapi.yaml").text == TEXT
