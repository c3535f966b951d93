#include "runtime/config.hpp"

#include <algorithm>

#include "json/document.hpp"
#include "json/write.hpp"
#include "messages/request_schema.hpp"

namespace bailiff {
namespace {

const RequestSchema& config_schema() {
  static const RequestSchema schema(json::literal(R"({
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "routes": {
      "type": "array",
      "maxItems": 100,
      "items": {
        "type": "object",
        "additionalProperties": false,
        "required": ["name", "kind", "classes", "command"],
        "properties": {
          "name": {"type": "string", "format": "id"},
          "kind": {"enum": ["command"]},
          "classes": {"type": "array", "minItems": 1, "items": {"type": "string", "format": "id"}},
          "capabilities": {"type": "array", "items": {"type": "string", "format": "id"}},
          "concurrency": {"type": "integer", "minimum": 1, "maximum": 10000},
          "timeout_ms": {"type": "integer", "minimum": 1, "maximum": 2592000000},
          "provider": {"type": "string", "format": "id"},
          "model": {"type": "string", "format": "id"},
          "command": {"type": "array", "minItems": 1, "items": {"type": "string"}},
          "env": {"type": "array", "items": {"type": "string", "format": "id"}}
        }
      }
    }
  }
})"));
  return schema;
}

/// A child runs in an empty folder, so a path beside the config has to be made absolute for it.
void anchor_paths(json::Value& route, const std::filesystem::path& folder) {
  for (json::Value& argument : route.at("command").as_array()) {
    const std::string_view text = argument.as_string();
    if (text.starts_with("./")) {
      argument = (folder / "").string().append(text.substr(2));
    } else if (text.starts_with("../")) {
      argument = (folder / text).string();
    }
  }
}

Route route_from(const json::Value& given) {
  const Route defaults;
  return {.name = json::string_at(given, "name"),
          .kind = named<RouteKind>(json::string_at(given, "kind")).value_or(defaults.kind),
          .classes = json::strings_of(json::member(given, "classes")),
          .capabilities = json::strings_of(json::member(given, "capabilities")),
          .concurrency = json::integer_at(given, "concurrency", defaults.concurrency),
          .timeout = Millis(json::integer_at(given, "timeout_ms", defaults.timeout.count())),
          .provider = json::optional_string_at(given, "provider"),
          .model = json::optional_string_at(given, "model"),
          .command = json::strings_of(json::member(given, "command")),
          .env = json::strings_of(json::member(given, "env"))};
}

std::optional<Problem> check_route(const Route& route, const std::vector<Route>& earlier) {
  const std::string pointer = json::pointer_to("/routes", earlier.size());
  const auto mistake = [&](const std::string& field, std::string_view demand) {
    return field_problem(Code::invalid_request, pointer + field, demand);
  };
  if (std::ranges::count(earlier, route.name, &Route::name) > 0)
    return mistake("/name", "is that of an earlier route; give each its own");
  for (std::size_t i = 0; i < route.command.size(); ++i) {
    if (route.command[i].find('\0') != std::string::npos)
      return mistake(json::pointer_to("/command", i), "must not contain NUL");
  }
  const std::string& program = route.command.front();
  if (program.empty() || (program.find('/') != std::string::npos && !program.starts_with('/'))) {
    return mistake(
        "/command/0",
        "must be a program on the PATH, or a path that starts with ./ or ../ or /. No shell reads it, so "
        "give each argument as an item of its own");
  }
  for (std::size_t i = 0; i < route.env.size(); ++i) {
    if (route.env[i].find('=') != std::string::npos) {
      return mistake(
          json::pointer_to("/env", i),
          "must be a variable's name alone; its value comes from the environment that bailiff runs in");
    }
  }
  return std::nullopt;
}

Expected<Config> config_from(json::Value given, const std::filesystem::path& file) {
  if (auto problem = config_schema().admit(given)) return *problem;
  Config config{.file = file};
  json::Value& routes = given.get_object()["routes"];
  if (routes.is_null()) routes.emplace_array();
  for (json::Value& entry : routes.get_array()) {
    anchor_paths(entry, file.parent_path());
    Route route = route_from(entry);
    if (auto problem = check_route(route, config.routes)) return *problem;
    config.routes.push_back(std::move(route));
  }
  config.routes_hash = json::hash(routes);
  return config;
}

}  // namespace

std::optional<std::filesystem::path> find_config(const std::filesystem::path& folder) {
  for (auto here = absolute(folder);; here = here.parent_path()) {
    std::error_code unreadable;
    if (exists(here / config_file_name, unreadable)) return here / config_file_name;
    if (here == here.parent_path()) return std::nullopt;
  }
}

Fallible<Config, FileError> load_config(const std::filesystem::path& file, const std::string& encoding) {
  auto documents = json::read_documents(file, encoding);
  if (!documents) return documents.error();
  if (documents->size() > 1)
    return json::mistake_in(file, (*documents)[1].line_of(""),
                            "a config is one document; join this one to the first.");
  const json::Document document =
      documents->empty() ? json::Document{json::Object()} : std::move(documents->front());
  auto config = config_from(document.value, weakly_canonical(absolute(file).parent_path()) / file.filename());
  if (config) return std::move(*config);
  return json::mistake_in(file, document.line_of(config.error().pointer.value_or("")), config.error().detail);
}

}  // namespace bailiff
