#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"
#include "json/yaml.hpp"

namespace bailiff::cli {
namespace {

json::Value read_policy(const std::string& text) {
  auto documents = json::parse_yaml(as_text(text));
  if (!documents) throw Failure(Exit::bad_input, fmt::format("--policy: {}.", documents.error().reason));
  if (documents->size() != 1)
    throw Failure(Exit::bad_input, "--policy takes one object, such as '{max_attempts: 10}'.");
  return std::move(documents->front().value);
}

}  // namespace

Exit retry(const Options& options, const std::string& id, const RetryOptions& how) {
  json::Object request;
  if (how.worker_class) request["target_worker_class"] = as_text(*how.worker_class);
  if (how.policy) request["policy"] = read_policy(*how.policy);
  const json::Value view = call_about(options, id, "retry", std::move(request));
  options.json ? print_json(json::write(view))
               : print_line(fmt::format("Queued {} again. {}", json::string_at(view, "resource_id"),
                                        json::string_at(json::member(view, "waiting"), "reason")));
  return Exit::ok;
}

}  // namespace bailiff::cli
