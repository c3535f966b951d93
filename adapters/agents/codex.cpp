#include <charconv>

#include <fmt/core.h>

#include "adapters/adapters.hpp"
#include "adapters/agents/agent.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

// No flag turns its tools off. These settings take some away, and the catalog takes the rest.
constexpr std::string_view settings = R"(model_provider = "route"
model_catalog_json = "catalog.json"
model_instructions_file = "../instructions.txt"
approval_policy = "never"
web_search = "disabled"
project_doc_max_bytes = 0
include_environment_context = false
include_permissions_instructions = false
skills = { include_instructions = false, bundled = { enabled = false } }
agents.enabled = false
analytics.enabled = false
tools.experimental_request_user_input.enabled = false

[features]
shell_tool = false
view_image = false
goals = false
apps = false
plugins = false
hooks = false
image_generation = false
sleep_tool = false
unbounded_connection_retries = false

[features.rollout_budget]
enabled = true
reminder_at_remaining_tokens = []
limit_tokens = LIMIT

[model_providers.route]
name = "route"
env_key = "ROUTE_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
)";

constexpr std::string_view catalog = R"({"models": [{
  "slug": null, "display_name": "model", "supported_reasoning_levels": [], "shell_type": "disabled",
  "visibility": "list", "supported_in_api": true, "priority": 1, "support_verbosity": false,
  "truncation_policy": {"mode": "bytes", "limit": 10000}, "experimental_supported_tools": [], "base_instructions": ""
}]})";

bool has(std::string_view text, std::string_view phrase) {
  return text.find(phrase) != std::string_view::npos;
}

/// It reports a provider's failure in prose alone.
std::optional<HttpResult> error_in(const std::string& message) {
  for (const std::string_view lead : {"unexpected status ", "last status: "}) {
    const auto at = message.find(lead);
    int status = 0;
    if (at != std::string::npos)
      std::from_chars(&message[at + lead.size()], message.data() + message.size(), status);
    if (status >= 300 && status < 600) return HttpResult{.status = status, .body = message};
  }
  if (message.starts_with('{')) return HttpResult{.status = 400, .body = message};
  if (message.starts_with("Quota exceeded")) return HttpResult{.status = 402, .body = message};
  if (has(message, "high demand")) return HttpResult{.status = 500, .body = message};
  if (message.starts_with("Connection failed"))
    return HttpResult{.end = HttpEnd::unreachable,
                      .error = "Codex could not connect, or does not trust the certificate"};
  return std::nullopt;
}

class CodexAdapter final : public AgentAdapter {
 public:
  using AgentAdapter::AgentAdapter;

 private:
  [[nodiscard]] std::string key_variable() const override { return "ROUTE_KEY"; }

  void equip(ProcessSpec& spec, const std::optional<OutputSchema>& output) const override {
    const json::Value model(route().model.value());
    json::Value models = json::literal(catalog);
    models.at_pointer("/models/0/slug") = model;
    spec.home_files[".codex/catalog.json"] = json::write(models);
    // Or it would go on for as long as the model calls tools that it does not have.
    const auto limit = std::ssize(spec.input) + std::ssize(spec.home_files.at("instructions.txt")) +
                       route().max_output_tokens;
    // A JSON string is a TOML string too.
    spec.home_files[".codex/config.toml"] = fmt::format(
        "model = {}\n{}base_url = {}\n", json::write(model),
        text::replaced(settings, "LIMIT", std::to_string(limit)), json::write(json::Value(route().url)));
    spec.command.insert(spec.command.end(), {"exec", "--json", "--ephemeral", "--strict-config",
                                             "--skip-git-repo-check", "--ignore-rules", "-s", "read-only"});
    // It always asks for strict mode.
    if (output && output->is_strict) {
      spec.home_files["schema.json"] = json::write(output->schema);
      spec.command.insert(spec.command.end(), {"--output-schema", "../home/schema.json"});
    }
    spec.command.emplace_back("-");
    if (!route().ca_file.empty()) spec.variables["SSL_CERT_FILE"] = route().ca_file;
  }

  // No event names the model, so it stays unknown.
  [[nodiscard]] Transcript read(const json::Array& events) const override {
    Transcript transcript;
    ModelReply& reply = transcript.reply;
    for (const json::Value& event : events) {
      const json::Value& type = json::member(event, "type");
      const json::Value& item = json::member(event, "item");
      if (type == "item.completed" && json::member(item, "type") == "agent_message") {
        if (!reply.text.empty()) reply.superseded += reply.text + "\n";
        reply.text = json::string_at(item, "text");
      } else if (type == "turn.completed") {
        const json::Value& usage = json::member(event, "usage");
        transcript.is_concluded = true;
        reply.usage = to_json(Usage{json::integer_at(usage, "input_tokens"),
                                    json::integer_at(usage, "output_tokens", -1),
                                    json::integer_at(usage, "cached_input_tokens"),
                                    json::integer_at(usage, "cache_write_input_tokens")});
      } else if (type == "turn.failed") {
        reply.stop_reason = json::string_at(json::member(event, "error"), "message");
        transcript.is_concluded = true;
        transcript.error = error_in(reply.stop_reason);
        reply.end = has(reply.stop_reason, "max_output_tokens") || has(reply.stop_reason, "budget reached")
                        ? ModelReply::End::truncated
                    : has(reply.stop_reason, "content_filter") ? ModelReply::End::refused
                                                               : ModelReply::End::other;
      }
    }
    return transcript;
  }
};

}  // namespace

std::unique_ptr<Adapter> make_codex_adapter(const Route& route, Processes& processes,
                                            const Variables& variables) {
  return std::make_unique<CodexAdapter>(route, processes, variables);
}

}  // namespace bailiff
