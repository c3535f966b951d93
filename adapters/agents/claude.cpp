#include "adapters/adapters.hpp"
#include "adapters/agents/agent.hpp"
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

bool is_stray_call(const json::Value& block) {
  return json::member(block, "type") == "tool_use" && json::member(block, "name") != "StructuredOutput";
}

std::string without_version(std::string url) {
  if (url.ends_with('/')) url.pop_back();
  return url.ends_with("/v1") ? url.substr(0, url.size() - 3) : url;
}

class ClaudeAdapter final : public AgentAdapter {
 public:
  using AgentAdapter::AgentAdapter;

 private:
  [[nodiscard]] std::string key_variable() const override { return "ANTHROPIC_API_KEY"; }

  void equip(ProcessSpec& spec, const std::optional<OutputSchema>& output) const override {
    // Only the stream names the model that answered.
    spec.command.insert(spec.command.end(),
                        {"-p", "--bare", "--model", route().model.value(), "--output-format", "stream-json",
                         "--verbose", "--system-prompt-file", "../home/instructions.txt", "--tools", "",
                         "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands",
                         "--no-session-persistence", "--max-turns", "1"});
    if (output) {
      json::Value schema = output->schema;
      // It rejects the current dialect's name.
      schema.as_object().stable_erase("$schema");
      spec.command.insert(spec.command.end(), {"--json-schema", json::write(schema)});
    }
    spec.variables.insert({{"ANTHROPIC_BASE_URL", without_version(route().url)},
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
    bool called_a_tool = false;
    for (const json::Value& event : events) {
      const json::Value& message = json::member(event, "message");
      // It puts its own errors into messages of this made-up model.
      if (json::member(event, "type") == "assistant" && json::member(message, "model") != "<synthetic>") {
        reply.model = label_at(message, "model");
        reply.response_id = label_at(message, "id");
        called_a_tool = std::ranges::any_of(json::elements(json::member(message, "content")), is_stray_call);
        if (std::string words = words_in(message); !words.empty()) {
          if (!reply.text.empty()) reply.superseded += reply.text + "\n";
          reply.text = std::move(words);
        }
      }
      if (json::member(event, "type") == "result") conclude(transcript, event, called_a_tool);
    }
    return transcript;
  }

  static void conclude(Transcript& transcript, const json::Value& result, bool called_a_tool) {
    ModelReply& reply = transcript.reply;
    transcript.is_concluded = true;
    reply.usage = anthropic_usage(json::member(result, "usage"));
    if (const json::Value& output = json::member(result, "structured_output"); !output.is_null())
      reply.text = json::write(output);
    if (json::member(result, "is_error") != true) return;

    const std::string words = json::string_at(result, "result");
    const std::string subtype = json::string_at(result, "subtype");
    const std::string cause = json::string_at(result, "api_error");
    // It would have liked to ask again, and the contract says better what is wrong with the answer.
    const bool has_answered =
        (subtype == "error_max_turns" || subtype == "error_max_structured_output_retries") && !called_a_tool;
    if (const std::int64_t status = json::integer_at(result, "api_error_status");
        status >= 300 && status < 600) {
      transcript.error = {.status = static_cast<int>(status), .body = words};
    } else if (cause.starts_with("tls_")) {
      transcript.error = {.end = HttpEnd::untrusted,
                          .error = "Claude Code does not trust the server's certificate"};
    } else if (cause == "connection_failed") {
      transcript.error = {.end = HttpEnd::unreachable, .error = "Claude Code could not connect"};
    } else if (json::member(result, "stop_reason") == "refusal") {
      reply.end = ModelReply::End::refused;
    } else if (cause == "max_output_tokens" || json::member(result, "stop_reason") == "max_tokens") {
      reply.end = ModelReply::End::truncated;
    } else if (!has_answered) {
      reply.end = ModelReply::End::other;
      reply.stop_reason =
          cause.empty() ? json::optional_string_at(result, "terminal_reason").value_or(subtype) : cause;
    }
  }
};

}  // namespace

std::unique_ptr<Adapter> make_claude_adapter(const Route& route, Processes& processes,
                                             const Variables& variables) {
  return std::make_unique<ClaudeAdapter>(route, processes, variables);
}

}  // namespace bailiff
