#include "state/packing.hpp"

#include <algorithm>
#include <array>

#include <boost/unordered/unordered_flat_map.hpp>

namespace bailiff::state {
namespace {

/// What follows each: a word's number, for `"word"` and for `"word":`; a byte that is itself; 16 bytes, for
/// their hex; 32 bytes, for `sha256:` and their hex.
enum Mark : unsigned char { quoted = 0xFB, member, literal, half_digest, digest };

constexpr std::string_view digest_prefix = "sha256:";
constexpr std::string_view digits = "0123456789abcdef";

/// A word's place is stored, so new ones go at the end, up to 256.
constexpr std::string_view vocabulary =
    "key revision id job_id resource_id gate fingerprint semantic independent trace created_at "
    "question_bytes worker_class policy state queued_at rest forgiven_attempts payer journal_head askers "
    "attempts result owed receipts pruned filing ties session_id caller worker_session_id transport route "
    "provider requested_model model attested_by response_id reviewer node hash bytes polarity request "
    "number owner status code provenance usage claim_key lease in_grace claimed_at expires_at ended_at "
    "answer late_answer cost is_handed_over attempt_number verdict seal question_id has_words observations "
    "event effects deliveries consumer result_hash effect recorded_at detail type payload_hash handoff "
    "state_hash capabilities priority max_attempts positive negative neutral micros tokens price reserved "
    "actual token_account session input output call input_per_million output_per_million per_call "
    "input_tokens output_tokens panel seats name handoff_id seat_of task_or_gate routing_hash attempt_id "
    "provenance_hash receipt_id owed_to queued leased validated consumed failed active valid invalid "
    "runtime token local http socket done pending pass reject semantic_result ignored flags "
    "source_session_id pruned_at quote_pointers has_context is_copy shared follows carried_from carried "
    "parts "
    "text rubric instructions contract source places file lines changed was new old_names "
    "outline shared_parts opening_bytes opening terms output_limit is_batch cache_read cache_write "
    "cache_read_tokens cache_write_tokens ";

struct Words {
  Words() {
    for (std::string_view rest = vocabulary; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
      const std::size_t number = numbers.size();
      numbers.emplace(all.at(number) = rest.substr(0, rest.find(' ')), static_cast<char>(number));
    }
  }

  std::array<std::string_view, 256> all;
  boost::unordered_flat_map<std::string_view, char, std::hash<std::string_view>> numbers;
};

const Words& words() {
  static const Words known;
  return known;
}

/// 16 for what is no hex digit.
constexpr auto values = [] {
  std::array<unsigned char, 256> all{};
  all.fill(16);
  for (unsigned char value = 0; value < 16; ++value) all.at(digits[value]) = value;
  return all;
}();

unsigned value_of(char digit) {
  return values[static_cast<unsigned char>(digit)];
}

bool starts_with_hex(std::string_view text, std::size_t size) {
  return text.size() >= size &&
         std::all_of(text.begin(), text.begin() + size, [](char c) { return value_of(c) < 16; });
}

/// Packs the start of `text`, and returns how much of it that was.
std::size_t pack_next(std::string_view text, char*& out) {
  const auto put_hex = [&](Mark mark, std::size_t from, std::size_t end) {
    *out++ = static_cast<char>(mark);
    for (; from < end; from += 2)
      *out++ = static_cast<char>(value_of(text[from]) << 4 | value_of(text[from + 1]));
    return end;
  };
  constexpr std::size_t longest_word = 20;
  const char first = text.front();
  if (first == '"') {
    const std::size_t size = text.substr(1, longest_word).find('"');
    const auto word =
        size < longest_word ? words().numbers.find(text.substr(1, size)) : words().numbers.end();
    if (word != words().numbers.end()) {
      const bool is_member = text.substr(size + 2).starts_with(':');
      *out++ = static_cast<char>(is_member ? member : quoted);
      *out++ = word->second;
      return size + (is_member ? 3 : 2);
    }
  } else if (first == '_' && starts_with_hex(text.substr(1), 32)) {
    *out++ = first;
    return put_hex(half_digest, 1, 33);
  } else if (text.starts_with(digest_prefix) && starts_with_hex(text.substr(digest_prefix.size()), 64)) {
    return put_hex(digest, digest_prefix.size(), digest_prefix.size() + 64);
  } else if (static_cast<unsigned char>(first) >= quoted) {
    *out++ = static_cast<char>(literal);
  }
  *out++ = first;
  return 1;
}

}  // namespace

std::string packed(std::string_view text) {
  std::string bytes(2 * text.size(), '\0');
  char* out = bytes.data();
  while (!text.empty()) text.remove_prefix(pack_next(text, out));
  bytes.resize(out - bytes.data());
  return bytes;
}

std::string unpacked(std::string_view bytes) {
  std::string text;
  text.reserve(3 * bytes.size());
  for (;;) {
    const auto* next = std::ranges::find_if(bytes, [](unsigned char byte) { return byte >= quoted; });
    text.append(bytes.begin(), next);
    if (bytes.end() - next < 2) return text;
    const auto mark = static_cast<Mark>(*next);
    const std::string_view held = std::string_view(next + 1, bytes.end())
                                      .substr(0, mark == digest        ? 32
                                                 : mark == half_digest ? 16
                                                                       : 1);
    bytes = {held.end(), bytes.end()};
    if (mark == literal) {
      text += held;
    } else if (mark <= member) {
      text.append(1, '"')
          .append(words().all[static_cast<unsigned char>(held[0])])
          .append(mark == member ? "\":" : "\"");
    } else {
      if (mark == digest) text += digest_prefix;
      text.resize(text.size() + 2 * held.size());
      auto digit = text.end() - 2 * std::ssize(held);
      for (const unsigned char byte : held) {
        *digit++ = digits[byte >> 4];
        *digit++ = digits[byte & 15];
      }
    }
  }
}

}  // namespace bailiff::state
