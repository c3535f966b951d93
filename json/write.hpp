#pragma once

#include "json/value.hpp"
#include "platform/crypto.hpp"

namespace bailiff::json {

/// One line, with members in the author's order.
[[nodiscard]] std::string write(const Value& value);
[[nodiscard]] std::string write(const Object& object);

/// The RFC 8785 form, except that 64-bit integers keep their digits.
[[nodiscard]] std::string canonical(const Value& value);

/// The SHA-256 of the canonical form.
[[nodiscard]] Hash hash(const Value& value);

}  // namespace bailiff::json
