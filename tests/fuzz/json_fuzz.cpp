// The input is a JSON text.

#include <boost/json/parse.hpp>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace bailiff::fuzz {
namespace {

/// `value` with its leaves put through `change`, and its members in reverse order.
template <class Change>
json::Value rebuilt(const json::Value& value, const Change& change) {
  if (!value.is_structured()) return change(value);
  json::Array array;
  for (const json::Value& item : json::elements(value)) array.push_back(rebuilt(item, change));
  if (value.is_array()) return array;
  json::Object object;
  for (auto entry = value.get_object().rbegin(); entry != value.get_object().rend(); ++entry)
    object.emplace(entry->key(), rebuilt(entry->value(), change));
  return object;
}

void check_written(const json::Value& value) {
  const std::string written = json::write(value);
  const auto reread = json::parse(written);
  expect(reread && *reread == value && json::write(*reread) == written, "a value survives being written");
  expect(written.find('\n') == std::string::npos, "a written value is one line");

  const std::string canonical = json::canonical(value);
  const auto sorted = json::parse(canonical);
  expect(sorted && *sorted == value, "the canonical form loses nothing");
  expect(json::canonical(*sorted) == canonical, "the canonical form is a fixed point");
  expect(json::hash(rebuilt(value, std::identity())) == json::hash(value), "a hash is blind to key order");
}

void check_against_others(std::string_view input, const json::Value& value) {
  // Boost misrounds, so the C library judges numbers.
  const auto without_number = [](const json::Value& leaf) {
    return leaf.is_number() ? json::Value(0) : leaf;
  };
  boost::json::parse_options options;
  options.max_depth = json::max_depth;
  boost::json::error_code error;
  const json::Value theirs = boost::json::parse(input, error, {}, options);
  expect(!error && rebuilt(theirs, without_number) == rebuilt(value, without_number),
         "Boost's own builder reads the same value");
  expect(!value.is_number() || value.to_number<double>() == std::strtod(std::string(input).c_str(), nullptr),
         "a number is rounded correctly");
}

}  // namespace

void check(std::string_view input) {
  const auto value = json::parse(input);
  const auto prefix = json::parse_prefix(input);
  const auto documents = json::parse_documents(input);
  const auto last_line = static_cast<std::size_t>(1 + std::ranges::count(input, '\n'));
  for (const auto* error : {value ? nullptr : &value.error(), documents ? nullptr : &documents.error()}) {
    if (error == nullptr) continue;
    expect(!has_telltale(error->reason), "a reason quotes nothing");
    expect(error->line >= 1 && error->line <= last_line, "an error is on a line of the text");
    expect(json::pointer_steps(error->pointer) && !text::first_invalid(error->pointer),
           "an error has a pointer");
  }
  if (prefix) {
    const auto alone = json::parse(input.substr(0, prefix->size));
    expect(alone && *alone == prefix->value, "a prefix means the same alone");
  }
  const bool is_one_document = documents && documents->size() == 1;
  expect(value.has_value() == is_one_document, "a file holds one value just when its text is one");
  if (!value) return;

  expect(documents->front().value == *value, "reading by lines gives the same value");
  for (const auto& [pointer, line] : documents->front().line_by_pointer)
    expect(json::resolve(*value, pointer) != nullptr && line <= last_line, "a noted field exists");
  expect(!text::first_invalid(input) && json::depth(*value) <= json::max_depth, "the limits are kept");
  check_written(*value);
  check_against_others(input, *value);
}

}  // namespace bailiff::fuzz
