#include "library/engine.hpp"

#include <future>

#include <fmt/core.h>

#include "json/write.hpp"
#include "json/yaml.hpp"
#include "messages/codecs.hpp"
#include "persistence/store.hpp"
#include "platform/text.hpp"
#include "runtime/config_schema.hpp"
#include "runtime/folder/folder_locks.hpp"
#include "runtime/holder.hpp"
#include "runtime/route_config.hpp"

namespace bailiff::library {
namespace {

constexpr Millis pause_after_refusal = 200ms;
constexpr Millis patience_with_store = 4s;

[[noreturn]] void refuse(const Problem& problem) {
  throw Refused(to_json(problem));
}

/// What came through a parser is text already. What a program has put together may not be.
void check_sendable(const json::Value& value) {
  const std::string written = json::write(value);
  if (written.size() > api::max_request_bytes) refuse(api::request_too_large());
  if (text::first_invalid(written)) refuse({Code::invalid_request, "A name or an id is not UTF-8 text."});
}

Route route_for(FunctionRoute given, const std::vector<Route>& others) {
  static const RequestSchema schema(route_schema());
  json::Value settings = std::move(given.settings);
  // The settings that the two kinds share have the same limits.
  settings.as_object()["kind"] = name_of(RouteKind::command);
  check_sendable(settings);
  Route route{.name = json::string_at(settings, "name"),
              .kind = RouteKind::function,
              .classes = json::strings_of(json::member(settings, "classes")),
              .capabilities = json::strings_of(json::member(settings, "capabilities")),
              .concurrency = json::integer_at(settings, "concurrency"),
              .provider = json::optional_string_at(settings, "provider"),
              .model = json::optional_string_at(settings, "model")};
  auto problem = schema.admit(settings);
  if (!problem && !given.answer)
    problem = field_problem(Code::invalid_request, "/answer", "must be a function");
  if (!problem && std::ranges::count(others, route.name, &Route::name) > 0)
    problem = field_problem(Code::invalid_request, "/name", "is that of another route; give each its own");
  if (problem) refuse({problem->code, fmt::format("In the route '{}': {}", route.name, problem->detail)});
  route.function = [answer = std::move(given.answer)](const Packet& packet, std::stop_token stop) {
    return answer(read_part(to_text(packet)), std::move(stop));
  };
  return route;
}

Config config_for(const std::filesystem::path& file, std::vector<FunctionRoute> functions) {
  Config config;
  if (!file.empty()) {
    auto loaded = load_config(file, "");
    if (!loaded) refuse({Code::invalid_request, loaded.error().message});
    config = std::move(*loaded);
  }
  for (std::size_t place = 0; place < functions.size(); ++place) {
    Route route = route_for(std::move(functions[place]), config.routes);
    config.hash = hash_of(config.hash + route.name);
    config.routes.insert(config.routes.begin() + static_cast<std::ptrdiff_t>(place), std::move(route));
  }
  return config;
}

}  // namespace

struct Engine::Parts {
  Parts(const RuntimeOptions& runtime_options, std::vector<std::string> grants)
      : caller(local_caller(std::move(grants))),
        folder(runtime_options.folder),
        locks(folder),
        holder(folder, std::move(locks.as_holder), runtime_options) {}

  api::Response call_once(std::string_view operation, const json::Value& body) {
    auto promise = std::make_shared<std::promise<api::Response>>();
    auto answer = promise->get_future();
    holder.call({std::string(operation), body, caller}, [promise = std::move(promise)](api::Response given) {
      promise->set_value(std::move(given));
    });
    try {
      return answer.get();
    } catch (const std::future_error&) {
      return api::refusal(interrupted());
    }
  }

  Caller caller;
  SystemRandom random;
  std::atomic<bool> is_closing = false;
  DataFolder folder;
  FolderLocks locks;
  Holder holder;
};

Engine::Engine(const std::filesystem::path& folder, const std::filesystem::path& config,
               std::vector<FunctionRoute> routes, std::vector<std::string> grants) {
  if (folder.empty()) refuse({Code::invalid_request, "The data folder has no name. Give it one."});
  const RuntimeOptions runtime_options{folder, config_for(config, std::move(routes)), Dispatch::all};
  try {
    parts_ = std::make_unique<Parts>(runtime_options, std::move(grants));
  } catch (const StoreError& error) {
    refuse(error.problem());
  } catch (const FolderLocks::Held& held) {
    refuse({Code::store_unavailable, text::repaired(held.what()) + " Stop that, or open another folder."});
  } catch (const std::system_error& error) {
    refuse({Code::store_unavailable,
            text::repaired(fmt::format("The data folder cannot be used: {}.", error.what()))});
  }
}

Engine::~Engine() {
  parts_->is_closing = true;
}

json::Value Engine::call(std::string_view operation, json::Value body) {
  check_sendable(body);
  const api::Operation* known = api::find_operation(operation);
  if (known != nullptr && known->access == api::Access::write && body.is_object())
    body.get_object().emplace("request_key", parts_->random.hex(32));
  for (Millis waited{};; waited += pause_after_refusal) {
    api::Response response = parts_->call_once(operation, body);
    if (response.ok()) return std::move(response.body);
    if (response.status != http_status(Code::store_unavailable) || waited >= patience_with_store ||
        parts_->is_closing)
      throw Refused(std::move(response.body));
    std::this_thread::sleep_for(pause_after_refusal);
  }
}

json::Value document_in(std::string_view text) {
  if (text.size() > api::max_request_bytes) refuse(api::request_too_large());
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (auto value = json::parse(text)) return std::move(*value);
  auto documents = json::parse_yaml(text);
  if (!documents) {
    const json::ParseError& error = documents.error();
    refuse({error.too_deep ? Code::too_large : Code::malformed_json,
            fmt::format("The text is neither JSON nor YAML. At line {}: {}.", error.line, error.reason)});
  }
  if (documents->size() != 1)
    refuse({Code::malformed_json, "The text must be one document of JSON or YAML."});
  return std::move(documents->front().value);
}

}  // namespace bailiff::library
