#pragma once

#include <set>

#include "json/value.hpp"
#include "platform/http.hpp"

namespace bailiff {

/// What a server says is wrong, gathered from wherever providers put that: in a list, in details, or in
/// another's error that a gateway has wrapped as text.
struct Complaint {
  /// The innermost.
  int status = 0;
  Millis retry_after{};
  /// Its codes, types and reasons, in lower case.
  std::set<std::string, std::less<>> codes;
  /// The members of the request that it names, in lower case.
  std::set<std::string, std::less<>> members;
  /// For a person, from the outside in.
  std::string words;
  /// What the model said, if its provider found that malformed and returned it here.
  std::optional<std::string> generation;
};

[[nodiscard]] Complaint complaint_in(const HttpResult& result);

}  // namespace bailiff
