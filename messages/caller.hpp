#pragma once

#include <set>
#include <string>
#include <vector>

#include "messages/names.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(Scope, observe, manage, admin)

/// Who is making a call. Nothing in a request's body can add to this.
struct Caller {
  std::string name;
  std::set<Scope> scopes;
  /// The permissions that it may set on a handoff. No scope implies one.
  std::vector<std::string> grants;

  /// `admin` includes every scope, and `manage` includes `observe`.
  [[nodiscard]] bool may(Scope scope) const;
};

/// The command line on the data folder.
[[nodiscard]] Caller local_caller(std::vector<std::string> grants = {});

/// Who the journal names for what no caller asked for.
inline constexpr std::string_view runtime_name = "runtime";

}  // namespace bailiff
