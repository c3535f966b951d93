#pragma once

#include "json/value.hpp"
#include "platform/fallible.hpp"

namespace bailiff::json {

/// Why a number cannot be kept exactly.
struct NumberError {
  std::string_view reason;
};

/// Reads a decimal literal. A whole number that fits 64 bits becomes an integer however it was written, so
/// that numbers with one canonical text have one representation.
[[nodiscard]] Fallible<Value, NumberError> read_number(std::string_view literal);

/// The text that RFC 8785 gives a number, except that 64-bit integers keep their digits.
[[nodiscard]] std::string number_text(const Value& number);

/// Exact for every number that a Value can hold.
[[nodiscard]] long double magnitude(const Value& number);

[[nodiscard]] bool is_whole(const Value& number);

/// Works on decimal digits, as the author meant: 0.3 is a multiple of 0.1.
[[nodiscard]] bool is_multiple(const Value& number, const Value& divisor);

}  // namespace bailiff::json
