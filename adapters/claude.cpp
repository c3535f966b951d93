#include "adapters/adapters.hpp"
#include "adapters/agent.hpp"
#include "json/write.hpp"

namespace bailiff {
namespace {

/// What the model said in one message: its text, or its call of the tool that stands for the schema.
std::string words_in(const json::Value& message) {
  const json::Value& blocks = json::member(message, "content");
  std::string words = text_in(blocks);
  for (const json::Value& block : json::elements(blocks)) {
    if (json::member(block, "type") == "tool_use") words += json::write(json::member(block, "input"));
  }
  return words;
}

class ClaudeAdapter final : public AgentAdapter {
 public:
  using AgentAdapter::AgentAdapter;

 private:
  [[nodiscard]] std::string key_variable() const override { return "ANTHROPIC_API_KEY"; }

  void equip(ProcessSpec& spec, const std::optional<OutputSchema>& output) const override {
    // Only the stream names the model that answered.
    spec.command.insert(spec.command.end(),
        {"-p", "--bare", "--model", route().model.value(), "--output-format", "stream-json", "--verbose",
         "--system-prompt-file", "../home/instructions.txt", "--tools", "", "--strict-mcp-config", "--setting-sources", "",
         "--disable-slash-commands", "--no-session-persistence"});
    if (output) {
      json::Value schema = output->schema;
      // It rejects the current dialect's name.
      schema.as_object().stable_erase("$schema");
      spec.command.insert(spec.command.end(), {"--json-schema", json::write(schema)});
    }
    spec.variables.insert({{"ANTHROPIC_BASE_URL", route().url.ends_with("/v1") ? route().url.substr(0, route().url.size() - 3) : route().url},
                           {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
                           {"CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"},
                           {"CLAUDE_CODE_MAX_RETRIES", "0"},
                           {"MAX_STRUCTURED_OUTPUT_RETRIES", "1"},
                           {"CLAUDE_CODE_MAX_OUTPUT_TOKENS", std::to_string(route().max_output_tokens)},
                           // Writing to the cache costs more than the route's price.
                           {"DISABLE_PROMPT_CACHING", "1"}});
    if (!route().ca_file.empty()) spec.variables["NODE_EXTRA_CA_CERTS"] = route().ca_file;
  }

  [[nodiscard]] Transcript read(const json::Array& events) const override {
    Transcript transcript;
    ModelReply& reply = transcript.reply;
    for (const json::Value& event : events) {
      const json::Value& message = json::member(event, "message");
      // It puts its own errors into messages of this made-up model.
      if (json::member(event, "type") == "assistant" && json::member(message, "model") != "<synthetic>") {
        reply.model = label_at(message, "model");
        reply.response_id = label_at(message, "id");
        if (std::string words = words_in(message); !words.empty()) {
          if (!reply.text.empty()) reply.superseded += reply.text + "\n";
          reply.text = std::move(words);
        }
      }
      if (json::member(event, "type") == "result") conclude(transcript, event);
    }
    return transcript;
  }

  static void conclude(Transcript& transcript, const json::Value& result) {
    ModelReply& reply = transcript.reply;
    transcript.is_concluded = true;
    reply.usage = anthropic_usage(json::member(result, "usage"));
    if (const json::Value& output = json::member(result, "structured_output"); !output.is_null()) reply.text = json::write(output);
    if (json::member(result, "is_error") != true) return;

    const std::string words = json::string_at(result, "result");
    const std::string subtype = json::string_at(result, "subtype");
    if (const std::int64_t status = json::integer_at(result, "api_error_status"); status >= 300 && status < 600) {
      transcript.error = {.status = static_cast<int>(status), .body = words};
    } else if (json::member(result, "api_error") == "connection_failed") {
      transcript.error = {.end = HttpEnd::unreachable, .error = "Claude Code could not connect"};
    } else if (json::member(result, "stop_reason") == "refusal") {
      reply.end = ModelReply::End::refused;
    } else if (words.find("output token maximum") != std::string::npos || json::member(result, "stop_reason") == "max_tokens") {
      reply.end = ModelReply::End::truncated;
    } else if (subtype != "error_max_structured_output_retries") {
      // For that one, the contract says better what is wrong.
      reply.end = ModelReply::End::other;
      reply.stop_reason = json::optional_string_at(result, "terminal_reason").value_or(subtype);
    }
  }
};

}  // namespace

std::unique_ptr<Adapter> make_claude_adapter(const Route& route, Processes& processes, const Variables& variables) {
  return std::make_unique<ClaudeAdapter>(route, processes, variables);
}

}  // namespace bailiff
