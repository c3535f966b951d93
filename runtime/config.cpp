#include "runtime/config.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/secrets.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "messages/request_schema.hpp"
#include "platform/http.hpp"
#include "platform/signing.hpp"
#include "runtime/config_schema.hpp"
#include "runtime/route_config.hpp"

namespace bailiff {
namespace {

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

std::optional<Problem> check_type(const std::string& type, const Config& config, const std::string& pointer) {
  const auto problem = rules::check_event_type(type, config.event_types);
  if (!problem) return std::nullopt;
  return mistake(pointer, problem->detail.substr(problem->detail.find(' ') + 1));
}

std::optional<Problem> check_way_to(const Consumer& consumer, const std::string& pointer) {
  if (consumer.command.empty() == consumer.url.empty())
    return mistake(pointer, "must have a command or a url, and not both");
  if (auto problem = consumer.url.empty() ? std::nullopt : check_url(consumer.url, pointer + "/url"))
    return problem;
  if (auto problem = check_variable_name(consumer.secret_env, pointer + "/secret_env")) return problem;
  if (consumer.url.empty() != consumer.secret_env.empty()) {
    return mistake(
        pointer + "/secret_env",
        "goes with a url, and a url needs it: it names the variable that holds the signing secret");
  }
  return std::nullopt;
}

Expected<Notice> notice_from(const json::Value& given, const Route& route, const Config& config) {
  const std::string pointer = json::pointer_to("/routes", config.routes.size()) + "/notify";
  Notice notice{route.name, consumer_from(given, config.file.parent_path())};
  notice.recipient.idempotent = true;
  notice.every = Millis(json::integer_at(given, "every_ms", notice.every.count()));
  notice.public_url = config.public_url;
  if (auto problem = check_entry(notice.recipient, {}, pointer)) return *problem;
  if (auto problem = check_way_to(notice.recipient, pointer)) return *problem;
  return notice;
}

std::optional<Problem> check_consumer(const Consumer& consumer, const Config& config) {
  const std::string pointer = json::pointer_to("/consumers", config.consumers.size());
  if (auto problem = check_entry(consumer, config.consumers, pointer)) return problem;
  if (consumer.gates.empty() && consumer.polarities.empty() && consumer.events.empty())
    return mistake(pointer, "must say what it gets: gates, polarity or events");
  if (auto problem = check_way_to(consumer, pointer)) return problem;
  for (std::size_t i = 0; i < consumer.events.size(); ++i) {
    if (auto problem = check_type(consumer.events[i], config, json::pointer_to(pointer + "/events", i)))
      return problem;
  }
  return std::nullopt;
}

Expected<Webhook> webhook_from(const json::Value& given, const Config& config) {
  const std::string pointer = json::pointer_to("/webhooks", config.webhooks.size());
  Webhook webhook{json::string_at(given, "name"), json::string_at(given, "secret_env")};
  if (std::ranges::count(config.webhooks, webhook.name, &Webhook::name) > 0)
    return mistake(pointer + "/name", "is that of an earlier one; give each its own");
  if (auto problem = check_variable_name(webhook.secret_env, pointer + "/secret_env")) return *problem;
  for (const auto& event : json::members(json::member(given, "events"))) {
    const std::string& type = webhook.events[event.key()] = json::string_of(event.value());
    if (auto problem = check_type(type, config, json::pointer_to(pointer + "/events", event.key())))
      return *problem;
  }
  return webhook;
}

Expected<Config> config_from(json::Value given, const std::filesystem::path& file) {
  static const RequestSchema schema(config_schema());
  if (auto problem = schema.admit(given)) return *problem;
  Config config{.file = file, .public_url = json::string_at(given, "public_url")};
  while (config.public_url.ends_with('/')) config.public_url.pop_back();
  if (auto problem = config.public_url.empty() ? std::nullopt : check_url(config.public_url, "/public_url"))
    return *problem;
  if (const auto ledger = json::optional_string_at(given, "ledger"))
    config.ledger = file.parent_path() / *ledger;
  config.ledger_keys = json::strings_of(json::member(given, "ledger_keys"));
  if (!std::ranges::all_of(config.ledger_keys, is_public_key))
    return mistake("/ledger_keys", "must list public keys from `bailiff key create`, and never a secret one");
  json::Array commands;
  for (const auto& type : json::members(json::member(given, "event_types"))) {
    const std::string pointer = json::pointer_to("/event_types", type.key());
    auto payload = json::Schema::compile(type.value());
    if (!payload) return mistake(pointer + payload.error().pointer, payload.error().reason);
    config.event_types.insert_or_assign(type.key(), std::move(*payload));
  }
  for (const json::Value& entry : json::elements(json::member(given, "routes"))) {
    const std::string pointer = json::pointer_to("/routes", config.routes.size());
    auto route = route_from(entry, pointer, file.parent_path());
    if (!route) return route.error();
    if (auto problem = check_entry(*route, config.routes, pointer)) return *problem;
    if (const json::Value* notify = json::find(entry, "notify")) {
      auto notice = notice_from(*notify, *route, config);
      if (!notice) return notice.error();
      config.notices.push_back(std::move(*notice));
    }
    route->public_url = config.public_url;
    commands.emplace_back(json::array_of(route->command));
    config.routes.push_back(std::move(*route));
  }
  for (const json::Value& entry : json::elements(json::member(given, "webhooks"))) {
    auto webhook = webhook_from(entry, config);
    if (!webhook) return webhook.error();
    config.webhooks.push_back(std::move(*webhook));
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

std::vector<Hash> Config::destinations() const {
  std::vector<Hash> all;
  all.reserve(routes.size());
  for (const Route& route : routes) {
    // A gateway may choose its provider by one.
    json::Array headers;
    for (const Header& header : route.headers)
      headers.emplace_back(json::Array{header.name, header.value, header.variable});
    all.push_back(json::hash(json::Array{json::array_of(route.classes), name_of(route.kind), route.url,
                                         headers, route.repository, json::string_or_null(route.model),
                                         json::array_of(route.command)}));
  }
  return all;
}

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

std::optional<std::string> why_no_secret(const Webhook& webhook, const Variables& variables) {
  if (!secret_in(variables, webhook.secret_env).empty()) return std::nullopt;
  return fmt::format("The variable {} is not set. Put in it the secret that the webhook has on GitHub.",
                     webhook.secret_env);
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
