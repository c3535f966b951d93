#include "gates/gate_schema.hpp"

#include "json/parse.hpp"
#include "messages/handoff_schema.hpp"

namespace bailiff::gates {
namespace {

/// The last four are a handoff's, and have defaults only here.
json::Value own_fields() {
  return json::literal(R"({"additionalProperties": false, "properties": {
    "rubric": {"description": "The rules that each item must keep. This alone is a whole gate."},
    "texts": {"type": "object", "additionalProperties": false, "description": "The texts to judge.",
      "properties": {
        "from": {"type": "array", "minItems": 1, "items": {"type": "string", "minLength": 1},
          "description": "Files, folders or globs, from this file's folder."},
        "include": {"type": "array", "items": {"type": "string", "minLength": 1},
          "description": "Of a folder, only the prose that fits these patterns, or these other files too."},
        "exclude": {"type": "array", "items": {"type": "string", "minLength": 1},
          "description": "Patterns of files to leave out."},
        "split": {"type": "object", "additionalProperties": false,
          "description": "How to cut each file into items, such as chapters.", "properties": {
            "heading": {"type": "integer", "minimum": 1, "maximum": 6,
              "description": "At each heading of this level or above, in Markdown or Word. # is level 1."},
            "pattern": {"type": "string", "minLength": 1,
              "description": "At each line in which this regular expression is found."}}},
        "exact": {"type": "boolean", "description": "Keep the spaces and blank lines that no reader sees."}}},
    "rows": {"type": "object", "additionalProperties": false, "description": "A table, of which each row is judged.",
      "properties": {
        "from": {"type": ["string", "array"], "minLength": 1, "minItems": 1,
          "items": {"type": "string", "minLength": 1},
          "description": "A .csv, .tsv or .jsonl file, from this file's folder."},
        "id": {"type": "string", "minLength": 1,
          "description": "The column that names each row. By default, rows are numbered."},
        "input": {"type": ["string", "array"], "minLength": 1, "minItems": 1, "maxItems": 100,
          "items": {"type": "string", "minLength": 1}, "description": "The columns that a judge sees."},
        "label": {"type": "string", "minLength": 1,
          "description": "The column with the right verdict. No judge sees it."}}},
    "labels": {"type": "string", "minLength": 1,
      "description": "A table with the columns item and label, for measuring judges on texts."},
    "spot_check": {"type": "object", "additionalProperties": false,
      "description": "Also send a random share of the items to a person.", "properties": {
        "class": {"type": "string", "format": "id", "description": "Who checks them. The default is editor."},
        "share": {"type": ["string", "number"], "description": "Such as 5%."}}},
    "context": {"type": "object", "maxProperties": 100, "propertyNames": {"minLength": 1, "maxLength": 100},
      "description": "What the judge is shown beside each item, under names of your choice.",
      "additionalProperties": {"type": "object", "additionalProperties": false, "properties": {
        "file": {"type": "string", "minLength": 1, "description": "A text or a Word file, such as a story bible."},
        "neighbour": {"type": "integer", "minimum": -100, "maximum": 100,
          "description": "Another item: -1 is the one before, and 1 the one after."},
        "name": {"const": true, "description": "The item's name."}}}},
    "task_or_gate": {"description": "The gate's name. The default is this file's name, without its ending."},
    "target_worker_class": {"description": "Who judges: one of the classes in the config's routes. The default is reviewer."},
    "source_session_id": {"description": "The name under which spending is counted. The default is the gate's name."},
    "return_contract": {"description": "The JSON Schema that an answer must meet. By default it has reason, evidence and verdict."}}})");
}

const json::Object& handoff_fields() {
  return json::members(json::member(handoff_schema().source(), "properties"));
}

}  // namespace

const RequestSchema& gate_schema() {
  static const RequestSchema schema([] {
    json::Value own = own_fields();
    for (const auto& field : handoff_fields()) own.at("properties").as_object()[field.key()] = json::Object();
    return own;
  }());
  return schema;
}

json::Value gate_file_schema() {
  json::Value schema = own_fields();
  json::Object& fields = schema.at("properties").as_object();
  for (const auto& field : handoff_fields()) {
    json::Value& known = fields[field.key()];
    if (known.is_null()) known = json::Object();
    for (const auto& keyword : json::members(field.value()))
      known.as_object().emplace(keyword.key(), keyword.value());
  }
  // The texts and `rubric` can supply these.
  fields.at("job").as_object().erase("required");
  schema.as_object()["type"] = json::Array{"object", "array"};
  schema.as_object()["items"] = json::Object{{"$ref", "#"}};
  return schema;
}

}  // namespace bailiff::gates
