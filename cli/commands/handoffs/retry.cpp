#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit retry(const Options& options, const std::string& id, const RetryOptions& how) {
  json::Object request;
  if (how.worker_class) request["target_worker_class"] = as_text(*how.worker_class);
  if (how.policy) request["policy"] = value_of(options, "--policy", *how.policy);
  const json::Value view = call_about(options, id, "retry", std::move(request));
  options.json ? print_json(json::write(view))
               : print_line(fmt::format("Queued {} again. {}", json::string_at(view, "resource_id"),
                                        json::string_at(json::member(view, "waiting"), "reason")));
  return Exit::ok;
}

}  // namespace bailiff::cli
