#include "json/number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

namespace bailiff::json {
namespace {

template <class Number>
std::optional<Number> read_all(std::string_view literal) {
  Number number{};
  const auto [end, error] = std::from_chars(literal.begin(), literal.end(), number);
  if (error != std::errc() || end != literal.end()) return std::nullopt;
  return number;
}

std::optional<Value> read_integer(std::string_view literal) {
  if (const auto number = read_all<std::int64_t>(literal)) return Value(*number);
  if (const auto number = read_all<std::uint64_t>(literal)) return Value(*number);
  return std::nullopt;
}

/// An absolute value, as `digits` times ten to the `exponent`, with no trailing zero in `digits`.
struct Decimal {
  std::string digits;
  int exponent = 0;
};

Decimal decimal_of(const Value& number) {
  Decimal decimal;
  if (number.is_double()) {
    std::array<char, 32> buffer{};
    auto* const end = std::to_chars(buffer.begin(), buffer.end(), std::abs(number.get_double()),
                                    std::chars_format::scientific)
                          .ptr;
    const std::string_view text(buffer.begin(), end);
    const auto e = text.find('e');
    decimal.digits = text.substr(0, e);
    std::erase(decimal.digits, '.');
    decimal.exponent =
        std::stoi(std::string(text.substr(e + 1))) + 1 - static_cast<int>(decimal.digits.size());
  } else {
    decimal.digits = number_text(number);
    std::erase(decimal.digits, '-');
  }
  for (; decimal.digits.size() > 1 && decimal.digits.back() == '0'; ++decimal.exponent)
    decimal.digits.pop_back();
  return decimal;
}

// ECMAScript's layout: plain from 1e-6 up to 1e21, and with an exponent outside that.
std::string lay_out(const Decimal& decimal) {
  const auto& digits = decimal.digits;
  const int point = static_cast<int>(digits.size()) + decimal.exponent;
  if (point > 21 || point <= -6) {
    return fmt::format("{}{}{}e{:+}", digits[0], digits.size() > 1 ? "." : "", digits.substr(1), point - 1);
  }
  if (decimal.exponent >= 0) return digits + std::string(decimal.exponent, '0');
  if (point > 0) return digits.substr(0, point) + "." + digits.substr(point);
  return "0." + std::string(-point, '0') + digits;
}

}  // namespace

Fallible<Value, NumberError> read_number(std::string_view literal) {
  if (auto integer = read_integer(literal)) return std::move(*integer);
  const auto real = read_all<double>(literal);
  if (!real) return NumberError{"this number is beyond the range of a double; write it as a string"};
  const std::string canonical = number_text(*real);
  if (literal.find_first_of(".eE") == std::string_view::npos && literal != canonical) {
    return NumberError{
        "this integer is too large to keep its digits (the limit is 64 bits); write it as a string"};
  }
  return read_integer(canonical).value_or(Value(*real));
}

std::string number_text(const Value& number) {
  if (number.is_int64()) return std::to_string(number.get_int64());
  if (number.is_uint64()) return std::to_string(number.get_uint64());
  return (number.as_double() < 0 ? "-" : "") + lay_out(decimal_of(number));
}

long double magnitude(const Value& number) {
  if (number.is_int64()) return static_cast<long double>(number.get_int64());
  if (number.is_uint64()) return static_cast<long double>(number.get_uint64());
  return number.as_double();
}

bool is_whole(const Value& number) {
  return !number.is_double() || std::trunc(number.get_double()) == number.get_double();
}

bool is_multiple(const Value& number, const Value& divisor) {
  __extension__ using Wide = unsigned __int128;
  const Decimal dividend = decimal_of(number);
  const Decimal step = decimal_of(divisor);
  if (dividend.digits == "0") return true;
  if (dividend.exponent < step.exponent) return false;
  const Wide modulus = std::stoull(step.digits);
  Wide remainder = std::stoull(dividend.digits) % modulus;
  // A 64-bit modulus has fewer than 64 factors of two or five, so further zeros decide nothing.
  for (int zeros = std::min(dividend.exponent - step.exponent, 64); zeros > 0; --zeros)
    remainder = remainder * 10 % modulus;
  return remainder == 0;
}

}  // namespace bailiff::json
