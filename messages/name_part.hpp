#pragma once

#include "platform/unicode.hpp"

namespace bailiff {

/// What a person types to find an item: any part of its name, in any letter case, or its path as a shell
/// completes it.
class NamePart {
 public:
  NamePart() = default;
  explicit NamePart(std::string_view typed)
      : folded_(text::folded(typed.substr(typed.starts_with("./") ? 2 : 0))) {}

  [[nodiscard]] bool is_in(std::string_view name) const {
    return folded_.empty() || text::folded(name).find(folded_) != std::string::npos;
  }

 private:
  std::string folded_;
};

}  // namespace bailiff
