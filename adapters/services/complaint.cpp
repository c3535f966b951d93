#include "adapters/services/complaint.hpp"

#include "adapters/models/model_reply.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::size_t most_word_bytes = 4096;
constexpr int most_wrappings = 2;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

class Gatherer {
 public:
  explicit Gatherer(Complaint& into) : complaint_(into) {}

  void take(std::string_view name, const json::Value& value, int wrappings) {
    if (name == "failed_generation") {
      complaint_.generation = value.is_string() ? std::string(json::string_of(value)) : json::write(value);
    } else if (name == "flagged_input" || name == "input") {
      // Both repeat the user's text.
      complaint_.codes.emplace(name);
    } else if (value.is_string()) {
      take_text(name, json::string_of(value), wrappings);
    } else if (value.is_int64()) {
      if (name == "code" && wrappings > 0 && value.get_int64() >= 400 && value.get_int64() < 600)
        complaint_.status = static_cast<int>(value.get_int64());
    } else {
      for (const json::Value& element : json::elements(value)) take(name, element, wrappings);
      for (const auto& member : json::members(value))
        take(member.key(), member.value(),
             wrappings + (member.key() == "raw" && member.value().is_object() ? 1 : 0));
    }
  }

 private:
  void take_text(std::string_view name, std::string_view text, int wrappings) {
    if (is_one_of(name, {"code", "type", "status", "reason", "error_code", "error_type"})) {
      complaint_.codes.insert(text::ascii_lower(text));
    } else if (name == "quotaId") {
      if (text.find("PerDay") != std::string_view::npos) complaint_.codes.emplace("quota_per_day");
      if (text.find("PerMinute") != std::string_view::npos) complaint_.codes.emplace("quota_per_minute");
    } else if (name == "retryDelay") {
      const double seconds = std::strtod(std::string(text).c_str(), nullptr);
      if (seconds > 0 && seconds < 1e9)
        complaint_.retry_after =
            std::max(complaint_.retry_after, Millis(static_cast<std::int64_t>(seconds * 1000)));
    } else if (name == "param" || name == "loc") {
      complaint_.members.insert(text::ascii_lower(text));
    } else if (is_one_of(name, {"", "message", "Message", "msg", "detail", "error", "raw"})) {
      take_words(text, wrappings);
    }
  }

  void take_words(std::string_view words, int wrappings) {
    // A server that is written in Python may go on to repeat the user's text.
    for (const auto* echo : {", 'input': ", ", input_value="}) words = words.substr(0, words.find(echo));
    const std::size_t open = wrappings < most_wrappings ? words.find('{') : std::string_view::npos;
    const auto wrapped = json::parse_prefix(words.substr(std::min(open, words.size())));
    const bool is_an_error =
        wrapped && std::ranges::any_of(json::members(wrapped->value), [](const auto& member) {
          return is_one_of(member.key(), {"error", "message", "detail", "failed_generation"});
        });
    std::string_view own = text::trimmed(is_an_error ? words.substr(0, open) : words);
    if (is_an_error && own.ends_with('[')) own.remove_suffix(1);
    if (!own.empty() && complaint_.words.size() < most_word_bytes)
      complaint_.words.append(complaint_.words.empty() ? "" : " ")
          .append(text::repaired(own.substr(0, most_word_bytes)));
    if (is_an_error) take("", wrapped->value, wrappings + 1);
  }

  Complaint& complaint_;
};

}  // namespace

Complaint complaint_in(const HttpResult& result) {
  Complaint complaint{result.status, result.retry_after};
  const json::Value body = read_envelope(result.body);
  Gatherer gatherer(complaint);
  gatherer.take("", body.is_null() ? json::Value(result.body) : body, 0);
  if (complaint.words.empty()) complaint.words = text::repaired(result.body.substr(0, most_word_bytes));
  if (!complaint.generation && complaint.codes.contains("json_validate_failed")) complaint.generation = "";
  return complaint;
}

}  // namespace bailiff
