#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/outcome.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

json::Object terms(const Options& options, const ConsumeOptions& how) {
  return {
      {"consumer", as_text(how.consumer)},
      {"fingerprint", text_or_null(how.fingerprint)},
      {"result_hash", text_or_null(how.result_hash)},
      {"hold", how.hold},
      {"checkpoint", how.checkpoint ? value_of(options, "--checkpoint", *how.checkpoint) : json::Value()}};
}

Exit report(const Options& options, const json::Value& reply) {
  if (options.json) {
    print_json(json::write(reply));
    return Exit::ok;
  }
  const std::string receipt = json::string_at(reply, "receipt_id");
  print_line(fmt::format("{} by {}, with receipt {}.", json::string_at(reply, "status"),
                         json::string_at(reply, "consumer"), receipt));
  const json::Value& result = json::member(reply, "result");
  print_outline(result.is_null() ? json::member(json::member(reply, "event"), "payload")
                                 : json::member(result, "output"),
                "  ");
  for (const auto& flag : json::strings_of(json::member(reply, "flags")))
    print_line("Flagged: " + flag, Tone::warning);
  if (json::member(reply, "effect") == "pending")
    print_line("Once its effect has taken place: bailiff ack " + receipt);
  return Exit::ok;
}

}  // namespace

Exit consume(const Options& options, const std::string& id, const ConsumeOptions& how) {
  return report(options, call_about(options, id, "consume", terms(options, how)));
}

Exit consume_event(const Options& options, const std::string& id, const ConsumeOptions& how) {
  json::Object request = terms(options, how);
  request["event_id"] = as_text(id);
  return report(options, call_once(find_existing_place(options), "consume_event", std::move(request)));
}

}  // namespace bailiff::cli
