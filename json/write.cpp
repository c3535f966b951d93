#include "json/write.hpp"

#include <algorithm>
#include <cstring>

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include "json/number.hpp"

namespace bailiff::json {
namespace {

enum class Order { as_written, sorted };

// UTF-16 puts U+E000 to U+FFFF, which start with these two bytes, after the characters beyond U+FFFF.
int utf16_rank(char byte) {
  const int value = static_cast<unsigned char>(byte);
  return value == 0xEE || value == 0xEF ? value + 0x10 : value;
}

bool needs_escape(unsigned char byte) {
  return byte < 0x20 || byte == '"' || byte == '\\';
}

/// The same for eight bytes at once.
bool any_needs_escape(const char* bytes) {
  constexpr std::uint64_t each = 0x0101010101010101;
  const auto any_below = [](std::uint64_t word, std::uint64_t bound) {
    return (word - each * bound) & ~word;
  };
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return ((any_below(word, 0x20) | any_below(word ^ (each * '"'), 1) | any_below(word ^ (each * '\\'), 1)) &
          (each * 0x80)) != 0;
}

std::size_t plain_bytes_at_start(std::string_view text) {
  std::size_t size = 0;
  while (size + 8 <= text.size() && !any_needs_escape(&text[size])) size += 8;
  while (size < text.size() && !needs_escape(text[size])) ++size;
  return size;
}

class Writer {
 public:
  template <class T>
  Writer(const T& value, Order order) : order_(order) {
    put(value);
  }

  [[nodiscard]] std::string_view text() const { return {out_.data(), out_.size()}; }

 private:
  using Member = boost::json::key_value_pair;

  void put(const Value& value) {
    switch (value.kind()) {
      case boost::json::kind::null: put_raw("null"); break;
      case boost::json::kind::bool_: put_raw(value.get_bool() ? "true" : "false"); break;
      case boost::json::kind::string: put(std::string_view(value.get_string())); break;
      case boost::json::kind::array: put(value.get_array()); break;
      case boost::json::kind::object: put(value.get_object()); break;
      case boost::json::kind::int64: put(value.get_int64()); break;
      default: put_raw(number_text(value));
    }
  }

  void put(const Array& array) {
    out_.push_back('[');
    for (const Value& element : array) {
      if (&element != array.begin()) out_.push_back(',');
      put(element);
    }
    out_.push_back(']');
  }

  void put(std::initializer_list<Element> items) {
    out_.push_back('[');
    for (const Element& item : items) {
      if (&item != items.begin()) out_.push_back(',');
      std::visit([this](auto some) { put(some); }, item);
    }
    out_.push_back(']');
  }

  void put(const auto* part) { put(*part); }
  void put(std::int64_t number) { put_raw(fmt::format_int(number).c_str()); }

  void put(const Object& object) {
    boost::container::small_vector<const Member*, 16> members;
    for (const Member& member : object) members.push_back(&member);
    if (order_ == Order::sorted) {
      std::sort(members.begin(), members.end(), [](const Member* a, const Member* b) {
        return std::ranges::lexicographical_compare(a->key(), b->key(), {}, utf16_rank, utf16_rank);
      });
    }
    out_.push_back('{');
    for (const Member* member : members) {
      if (member != members.front()) out_.push_back(',');
      put(std::string_view(member->key()));
      out_.push_back(':');
      put(member->value());
    }
    out_.push_back('}');
  }

  void put(std::string_view text) {
    out_.push_back('"');
    while (!text.empty()) {
      const std::size_t plain = plain_bytes_at_start(text);
      put_raw(text.substr(0, plain));
      if (plain == text.size()) break;
      put_escape(text[plain]);
      text.remove_prefix(plain + 1);
    }
    out_.push_back('"');
  }

  void put_escape(char byte) {
    constexpr std::string_view with_short_form = "\"\\\b\f\n\r\t";
    constexpr std::string_view short_forms = "\"\\bfnrt";
    const auto at = with_short_form.find(byte);
    if (at == std::string_view::npos) return put_raw(fmt::format("\\u{:04x}", static_cast<int>(byte)));
    out_.push_back('\\');
    out_.push_back(short_forms[at]);
  }

  void put_raw(std::string_view text) {
    const std::size_t end = out_.size();
    out_.resize(end + text.size());
    std::memcpy(out_.data() + end, text.data(), text.size());
  }

  Order order_;
  /// Most documents fit without an allocation.
  fmt::basic_memory_buffer<char, 4096> out_;
};

}  // namespace

std::string write(const Value& value) {
  return std::string(Writer(value, Order::as_written).text());
}

std::string write(const Object& object) {
  return std::string(Writer(object, Order::as_written).text());
}

void append_quoted(std::string& out, std::string_view text) {
  out += Writer(text, Order::as_written).text();
}

std::string write_line(const Value& value) {
  const Writer writer(value, Order::as_written);
  std::string line;
  line.reserve(writer.text().size() + 1);
  line.append(writer.text()).push_back('\n');
  return line;
}

std::size_t written_size(const Value& value) {
  return Writer(value, Order::as_written).text().size();
}

std::string canonical(const Value& value) {
  return std::string(Writer(value, Order::sorted).text());
}

Hash hash(const Value& value) {
  return hash_of(Writer(value, Order::sorted).text());
}

Hash hash_of_array(std::initializer_list<Element> items) {
  return hash_of(Writer(items, Order::sorted).text());
}

}  // namespace bailiff::json
