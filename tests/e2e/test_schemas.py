"""The schemas that `init` writes let an editor complete and check a gate file and a config."""

import json
import re

import pytest
import yaml
from harness import CHECKOUT, Project
from jsonschema import Draft7Validator
from manual import PAGES, Page


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    """By the file that points to each, as an editor finds them."""
    project = Project(tmp_path_factory.mktemp("schemas"))
    project.bailiff("init")
    project.close()
    found = {}
    for name in ("gate.yaml", "bailiff.yaml"):
        first = (project.folder / name).read_text().splitlines()[0]
        path = re.fullmatch(r"# yaml-language-server: \$schema=(\S+)", first)[1]
        found[name] = json.loads((project.folder / path).read_text())
        Draft7Validator.check_schema(found[name])
    return found


def mistakes(schema, text):
    return [error.message for error in Draft7Validator(schema).iter_errors(yaml.safe_load(text))]


def test_every_gate_and_config_in_the_examples_and_the_docs_fits(schemas):
    files = [(name, path) for name in schemas for path in CHECKOUT.glob(f"examples/**/{name}")]
    shown = [(name, str(path), path.read_text()) for name, path in files]
    for block in (block for page in PAGES for block in Page(page).blocks):
        if block.language == "yaml" and "simulator" not in block.page:
            is_config = yaml.safe_load(block.text).keys() & schemas["bailiff.yaml"]["properties"]
            shown.append(("bailiff.yaml" if is_config else "gate.yaml", str(block), block.text))

    assert len(shown) > 30
    assert {at: found for name, at, text in shown if (found := mistakes(schemas[name], text))} == {}


JUDGE = "name: a, kind: openai, classes: [reviewer], model: m"


@pytest.mark.parametrize(
    ("name", "text", "is_good"),
    [
        ("gate.yaml", "rubrik: [a]", False),
        ("gate.yaml", "{rubric: [a], texts: {split: {heading: 7}}}", False),
        ("gate.yaml", "{rubric: [a], policy: {max_attempts: many}}", False),
        ("gate.yaml", "{rubric: [a], task_or_gate: ''}", False),
        ("gate.yaml", "{rubric: [a], job: {independent_gate: true}}", True),
        ("gate.yaml", "[{rubric: [a]}, {rubric: [b], task_or_gate: second}]", True),
        ("gate.yaml", "[{rubric: [a]}, {rubrik: [b]}]", False),
        ("bailiff.yaml", "routes: [{name: a, kind: gpt, classes: [reviewer]}]", False),
        ("bailiff.yaml", f"routes: [{{{JUDGE}, api_key: x}}]", False),
        ("bailiff.yaml", f"routes: [{{{JUDGE}, price: {{per_call: 0.000123}}}}]", True),
    ],
)
def test_an_editor_and_bailiff_agree_on_what_is_a_mistake(project, schemas, name, text, is_good):
    project.write_chapters(1)
    project.write("gate.yaml", "rubric: [a]")
    project.write(name, text)

    assert (mistakes(schemas[name], text) == []) == is_good
    project.bailiff("submit", "gate.yaml", "chapters", status=0 if is_good else 2)


def undescribed(schema, path=""):
    for name, field in schema.get("properties", {}).items():
        if "description" not in field:
            yield f"{path}/{name}"
        yield from undescribed(field, f"{path}/{name}")
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from undescribed(schema[keyword], path)


def test_every_field_says_what_it_is_for(schemas):
    assert [path for schema in schemas.values() for path in undescribed(schema)] == []
