#include "json/write.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/number.hpp"

namespace bailiff::json {
namespace {

enum class Order { as_written, sorted };

// UTF-16 puts U+E000 to U+FFFF, which start with these two bytes, after the characters beyond U+FFFF.
int utf16_rank(char byte) {
  const int value = static_cast<unsigned char>(byte);
  return value == 0xEE || value == 0xEF ? value + 0x10 : value;
}

class Writer {
 public:
  explicit Writer(Order order) : order_(order) {}

  template <class T>
  std::string text_of(const T& value) && {
    put(value);
    return std::move(out_);
  }

 private:
  void put(const Value& value) {
    switch (value.kind()) {
      case boost::json::kind::null: out_ += "null"; break;
      case boost::json::kind::bool_: out_ += value.get_bool() ? "true" : "false"; break;
      case boost::json::kind::string: put_string(value.get_string()); break;
      case boost::json::kind::array: put(value.get_array()); break;
      case boost::json::kind::object: put(value.get_object()); break;
      default: out_ += number_text(value);
    }
  }

  void put(const Array& array) {
    out_ += '[';
    for (const Value& element : array) {
      if (&element != array.begin()) out_ += ',';
      put(element);
    }
    out_ += ']';
  }

  void put(const Object& object) {
    std::vector<const boost::json::key_value_pair*> entries;
    entries.reserve(object.size());
    for (const auto& entry : object) entries.push_back(&entry);
    if (order_ == Order::sorted) {
      std::ranges::sort(entries, [](const auto* a, const auto* b) {
        return std::ranges::lexicographical_compare(a->key(), b->key(), {}, utf16_rank, utf16_rank);
      });
    }
    out_ += '{';
    for (const auto* entry : entries) {
      if (entry != entries.front()) out_ += ',';
      put_string(entry->key());
      out_ += ':';
      put(entry->value());
    }
    out_ += '}';
  }

  void put_string(std::string_view text) {
    const auto needs_escape = [](unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; };
    out_ += '"';
    for (const auto* next = text.begin(); next != text.end();) {
      const auto* const special = std::find_if(next, text.end(), needs_escape);
      out_.append(next, special);
      if (special == text.end()) break;
      put_escape(*special);
      next = special + 1;
    }
    out_ += '"';
  }

  void put_escape(char byte) {
    constexpr std::string_view with_short_form = "\"\\\b\f\n\r\t";
    constexpr std::string_view short_forms = "\"\\bfnrt";
    if (const auto at = with_short_form.find(byte); at != std::string_view::npos) {
      out_ += {'\\', short_forms[at]};
    } else {
      out_ += fmt::format("\\u{:04x}", static_cast<int>(byte));
    }
  }

  Order order_;
  std::string out_;
};

}  // namespace

std::string write(const Value& value) {
  return Writer(Order::as_written).text_of(value);
}

std::string write(const Object& object) {
  return Writer(Order::as_written).text_of(object);
}

std::string canonical(const Value& value) {
  return Writer(Order::sorted).text_of(value);
}

Hash hash(const Value& value) {
  return hash_of(canonical(value));
}

}  // namespace bailiff::json
