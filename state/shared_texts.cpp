#include "state/shared_texts.hpp"

namespace bailiff::state {
namespace {

constexpr std::size_t shortest_shared_bytes = 4096;
constexpr char shared_mark = '\x01';

/// One past the closing quote of the string that opens at `start`.
std::size_t end_of_string(std::string_view json, std::size_t start) {
  for (std::size_t at = json.find('"', start + 1); at != std::string_view::npos;
       at = json.find('"', at + 1)) {
    if ((at - json.find_last_not_of('\\', at - 1)) % 2 == 1) return at + 1;
  }
  return json.size();
}

}  // namespace

Cut without_long_strings(std::string_view question) {
  Cut cut;
  if (question.size() < shortest_shared_bytes) return cut;
  std::size_t kept = 0;
  for (std::size_t start = question.find('"'); start != std::string_view::npos;) {
    const std::size_t end = end_of_string(question, start);
    if (const std::string_view string = question.substr(start, end - start);
        string.size() >= shortest_shared_bytes) {
      const Hash& hash = cut.strings.emplace(hash_of(string), string).first->first;
      cut.question.append(question, kept, start - kept)
          .append(1, shared_mark)
          .append(hash)
          .append(1, shared_mark);
      kept = end;
    }
    start = question.find('"', end);
  }
  if (kept > 0) cut.question.append(question, kept);
  return cut;
}

std::string with_long_strings(std::string stored, Tables& tables) {
  std::string whole;
  std::size_t kept = 0;
  for (std::size_t start = stored.find(shared_mark); start != std::string::npos;
       start = stored.find(shared_mark, kept)) {
    const std::size_t end = stored.find(shared_mark, start + 1);
    if (end == std::string::npos) break;
    const Hash hash = stored.substr(start + 1, end - start - 1);
    const auto bodies = tables.texts(place_of_shared(hash), hash, hash);
    if (bodies.empty()) break;
    whole.append(stored, kept, start - kept).append(bodies.begin()->second);
    kept = end + 1;
  }
  if (kept == 0) return stored;
  whole.append(stored, kept);
  // Replies are bounded by their size, so one must not hold twice that.
  whole.shrink_to_fit();
  return whole;
}

Place place_of_shared(const Hash& hash) {
  constexpr Place first = 1000 * places_of_a_kind;
  return first + short_hash_of(hash);
}

}  // namespace bailiff::state
