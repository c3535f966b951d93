#include <algorithm>

#include <fmt/core.h>

#include "api/table/operation.hpp"
#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

json::Object content_of(std::string_view media_type, json::Value schema) {
  json::Object content;
  content[media_type].emplace_object()["schema"] = std::move(schema);
  return content;
}

json::Object reply(std::string_view description, std::string_view schema,
                   std::string_view media_type = "application/json") {
  return {{"description", description},
          {"content",
           content_of(media_type, json::Object{{"$ref", fmt::format("#/components/schemas/{}", schema)}})}};
}

json::Object replies(std::string_view schema, bool creates) {
  json::Object all;
  all["200"] = reply(creates ? "A repeat; nothing new was made." : "Done.", schema);
  if (creates) all["201"] = reply("Made.", schema);
  all["default"] = reply("A refusal. Its code is stable, and its detail says what to do.", "Problem",
                         "application/problem+json");
  return all;
}

json::Object describe(const Operation& operation) {
  json::Object described{{"operationId", operation.name}, {"summary", operation.summary}};
  described["description"] = operation.scope ? fmt::format("Needs the scope {}.", name_of(*operation.scope))
                                             : "Needs no scope of its own.";
  json::Value body = operation.input.source();
  json::Array& required = body.at("required").as_array();
  json::Object& members = body.at("properties").as_object();

  json::Array& parameters = described["parameters"].emplace_array();
  for (const auto& member : members) {
    const bool in_path = member.key() == operation.path_member();
    if (!in_path && !operation.takes_query()) continue;
    parameters.emplace_back(json::Object{{"name", member.key()},
                                         {"in", in_path ? "path" : "query"},
                                         {"required", in_path},
                                         {"schema", member.value()}});
  }
  if (!operation.takes_query()) {
    members.stable_erase(operation.path_member());
    required.erase(std::remove(required.begin(), required.end(), json::Value(operation.path_member())),
                   required.end());
    if (operation.access != Access::read)
      members["request_key"] = {{"type", "string"},
                                {"description", "Makes the call safe to repeat after a lost reply."}};
    described["requestBody"] = {{"required", !required.empty()},
                                {"content", content_of("application/json", body)}};
  }
  described["responses"] = replies(operation.output, operation.creates);
  return described;
}

}  // namespace

json::Object openapi_document() {
  json::Value document = json::literal(R"({
    "openapi": "3.1.0",
    "info": {"title": "bailiff", "version": ")" BAILIFF_VERSION R"(",
      "description": "A string whose format is id has 1 to 400 characters, and no control character. A null member counts as absent."},
    "security": [{"token": []}],
    "paths": {
      "/healthz": {"get": {"operationId": "healthz", "summary": "Whether the process answers.", "security": []}},
      "/readyz": {"get": {"operationId": "readyz", "summary": "Whether it can store a change.", "security": []}},
      "/metrics": {"get": {"operationId": "metrics", "summary": "Prometheus metrics. Needs the scope observe.",
        "responses": {"200": {"description": "Done.", "content": {"text/plain": {"schema": {"type": "string"}}}}}}},
      "/openapi.json": {"get": {"operationId": "openapi", "summary": "This document.",
        "responses": {"200": {"description": "Done.", "content": {"application/json": {"schema": {"type": "object"}}}}}}}
    },
    "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
  })");
  json::Object& paths = document.at("paths").as_object();
  for (auto& path : paths) {
    json::Object& responses =
        path.value().at("get").as_object().emplace("responses", json::Object()).first->value().as_object();
    for (const auto& usual : replies("Health", false)) responses.insert(usual);
  }
  for (const Operation& operation : operations()) {
    paths.emplace(operation.path, json::Object())
        .first->value()
        .as_object()[text::ascii_lower(operation.method)] = describe(operation);
  }
  document.at("components").as_object()["schemas"] = reply_schemas();
  return std::move(document.as_object());
}

}  // namespace bailiff::api
