#include "bench/load/workload.hpp"

#include <cstring>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff::bench {

Workload::Workload(std::size_t input_bytes, const json::Object& members) : input_bytes_(input_bytes) {
  json::Value handoff = json::literal(R"({
    "source_session_id": "author", "target_worker_class": "reviewer", "task_or_gate": "continuity",
    "return_contract": {
      "type": "object", "additionalProperties": false, "required": ["reason", "evidence", "verdict"],
      "properties": {
        "reason": {"type": "string", "minLength": 1},
        "evidence": {"type": "array", "maxItems": 10, "items": {"type": "string"}},
        "verdict": {"enum": ["pass", "reject"]}}}})");
  for (const auto& member : members) handoff.as_object()[member.key()] = member.value();
  opening_ = json::write(handoff);
  opening_.pop_back();
}

Workload::Job Workload::job() {
  std::string key = letters(24);
  std::string handoff = fmt::format(
      R"({},"resource_id":"{}","job":{{"independent_gate":true,"rubric":"No slips.","input":{{"text":"{}"}}}}}})",
      opening_, key, letters(input_bytes_));
  return {std::move(key), std::move(handoff)};
}

std::string Workload::output() {
  return fmt::format(R"({{"reason":"{}","evidence":["{}"],"verdict":"pass"}})", letters(130), letters(80));
}

std::string Workload::letters(std::size_t count) {
  std::string text(count + sizeof(std::uint64_t), '\0');
  for (std::size_t at = 0; at < count; at += sizeof(std::uint64_t)) {
    // Eight at a time, each from a to p.
    const std::uint64_t eight = (random_() & 0x0F0F0F0F0F0F0F0F) + 0x6161616161616161;
    std::memcpy(&text[at], &eight, sizeof eight);
  }
  text.resize(count);
  return text;
}

}  // namespace bailiff::bench
