#include "runtime/config.hpp"

#include <algorithm>

#include "json/document.hpp"
#include "json/write.hpp"
#include "messages/request_schema.hpp"
#include "platform/http.hpp"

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
    },
    "consumers": {
      "type": "array",
      "maxItems": 100,
      "items": {
        "type": "object",
        "additionalProperties": false,
        "required": ["name"],
        "properties": {
          "name": {"type": "string", "format": "id"},
          "gates": {"type": "array", "minItems": 1, "items": {"type": "string", "format": "id"}},
          "polarity": {"type": "array", "minItems": 1, "items": {"enum": ["positive", "negative", "neutral"]}},
          "events": {"type": "array", "minItems": 1, "items": {"type": "string", "format": "id"}},
          "idempotent": {"type": "boolean"},
          "concurrency": {"type": "integer", "minimum": 1, "maximum": 1000},
          "timeout_ms": {"type": "integer", "minimum": 1, "maximum": 2592000000},
          "command": {"type": "array", "minItems": 1, "items": {"type": "string"}},
          "env": {"type": "array", "items": {"type": "string", "format": "id"}},
          "url": {"type": "string"},
          "secret_env": {"type": "string", "format": "id"}
        }
      }
    },
    "event_types": {"type": "object", "additionalProperties": {"type": ["object", "boolean"]}}
  }
})"));
  return schema;
}

Route route_from(const json::Value& given, const std::filesystem::path& folder) {
  const Route defaults;
  return {.name = json::string_at(given, "name"),
          .kind = named<RouteKind>(json::string_at(given, "kind")).value_or(defaults.kind),
          .classes = json::strings_of(json::member(given, "classes")),
          .capabilities = json::strings_of(json::member(given, "capabilities")),
          .concurrency = json::integer_at(given, "concurrency", defaults.concurrency),
          .timeout = Millis(json::integer_at(given, "timeout_ms", defaults.timeout.count())),
          .provider = json::optional_string_at(given, "provider"),
          .model = json::optional_string_at(given, "model"),
          .command = anchored(json::strings_of(json::member(given, "command")), folder),
          .env = json::strings_of(json::member(given, "env"))};
}

Consumer consumer_from(const json::Value& given, const std::filesystem::path& folder) {
  const Consumer defaults;
  return {.name = json::string_at(given, "name"),
          .gates = json::strings_of(json::member(given, "gates")),
          .polarities = json::strings_of(json::member(given, "polarity")),
          .events = json::strings_of(json::member(given, "events")),
          .idempotent = json::member(given, "idempotent") == true,
          .concurrency = json::integer_at(given, "concurrency", defaults.concurrency),
          .timeout = Millis(json::integer_at(given, "timeout_ms", defaults.timeout.count())),
          .command = anchored(json::strings_of(json::member(given, "command")), folder),
          .env = json::strings_of(json::member(given, "env")),
          .url = json::string_at(given, "url"),
          .secret_env = json::string_at(given, "secret_env")};
}

Problem mistake(const std::string& pointer, std::string_view demand) {
  return field_problem(Code::invalid_request, pointer, demand);
}

/// What a route and a consumer have in common: a name of their own, and a command with its environment.
template <class Entry>
std::optional<Problem> check_entry(const Entry& entry, const std::vector<Entry>& earlier,
                                   const std::string& pointer) {
  if (std::ranges::count(earlier, entry.name, &Entry::name) > 0)
    return mistake(pointer + "/name", "is that of an earlier one; give each its own");
  for (std::size_t i = 0; i < entry.command.size(); ++i) {
    const std::string& argument = entry.command[i];
    if (argument.find('\0') != std::string::npos)
      return mistake(json::pointer_to(pointer + "/command", i), "must not contain NUL");
    if (i == 0 &&
        (argument.empty() || (argument.find('/') != std::string::npos && !argument.starts_with('/')))) {
      return mistake(pointer + "/command/0",
                     "must be a program on the PATH, or a path that starts with ./ or ../ or /. No shell "
                     "reads it, so give each argument as an item of its own");
    }
  }
  for (std::size_t i = 0; i < entry.env.size(); ++i) {
    if (entry.env[i].find('=') == std::string::npos) continue;
    return mistake(
        json::pointer_to(pointer + "/env", i),
        "must be a variable's name alone; its value comes from the environment that bailiff runs in");
  }
  return std::nullopt;
}

std::optional<Problem> check_consumer(const Consumer& consumer, const Config& config) {
  const std::string pointer = json::pointer_to("/consumers", config.consumers.size());
  if (auto problem = check_entry(consumer, config.consumers, pointer)) return problem;
  if (consumer.gates.empty() && consumer.polarities.empty() && consumer.events.empty())
    return mistake(pointer, "must say what it gets: gates, polarity or events");
  if (consumer.command.empty() == consumer.url.empty())
    return mistake(pointer, "must have a command or a url, and not both");
  if (!consumer.url.empty() && !host_of_url(consumer.url))
    return mistake(pointer + "/url", "must be a URL that starts with https:// or http://");
  if (consumer.url.empty() != consumer.secret_env.empty()) {
    return mistake(
        pointer + "/secret_env",
        "goes with a url, and a url needs it: it names the variable that holds the signing secret");
  }
  for (std::size_t i = 0; i < consumer.events.size(); ++i) {
    if (const auto problem = rules::check_event_type(consumer.events[i], config.event_types)) {
      return mistake(json::pointer_to(pointer + "/events", i),
                     problem->detail.substr(problem->detail.find(' ') + 1));
    }
  }
  return std::nullopt;
}

Expected<Config> config_from(json::Value given, const std::filesystem::path& file) {
  if (auto problem = config_schema().admit(given)) return *problem;
  Config config{.file = file};
  json::Array commands;
  for (const auto& type : json::members(json::member(given, "event_types"))) {
    const std::string pointer = json::pointer_to("/event_types", type.key());
    auto schema = json::Schema::compile(type.value());
    if (!schema) return mistake(pointer + schema.error().pointer, schema.error().reason);
    config.event_types.insert_or_assign(type.key(), std::move(*schema));
  }
  for (const json::Value& entry : json::elements(json::member(given, "routes"))) {
    Route route = route_from(entry, file.parent_path());
    if (auto problem = check_entry(route, config.routes, json::pointer_to("/routes", config.routes.size())))
      return *problem;
    commands.emplace_back(json::array_of(route.command));
    config.routes.push_back(std::move(route));
  }
  for (const json::Value& entry : json::elements(json::member(given, "consumers"))) {
    Consumer consumer = consumer_from(entry, file.parent_path());
    if (auto problem = check_consumer(consumer, config)) return *problem;
    commands.emplace_back(json::array_of(consumer.command));
    config.consumers.push_back(std::move(consumer));
  }
  config.hash = json::hash(json::Array{given, commands});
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

std::vector<std::string> anchored(std::vector<std::string> command, const std::filesystem::path& folder) {
  for (std::string& argument : command) {
    if (argument.starts_with("./")) {
      argument = (folder / "").string().append(argument, 2);
    } else if (argument.starts_with("../")) {
      argument = (folder / argument).string();
    }
  }
  return command;
}

}  // namespace bailiff
