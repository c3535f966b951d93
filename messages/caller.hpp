#pragma once

#include <set>
#include <string>
#include <vector>

#include "messages/names.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(Scope, observe, manage, work, relay, admin)

/// What a token is confined to. An empty member confines nothing.
struct Limits {
  /// Those that it may claim for.
  std::vector<std::string> worker_classes;
  std::string resource_prefix;
  std::string session_prefix;

  auto operator<=>(const Limits&) const = default;

  /// Whether some handoffs, events or sessions are out of its sight.
  [[nodiscard]] bool narrow_the_view() const { return !resource_prefix.empty() || !session_prefix.empty(); }
};
BOOST_DESCRIBE_STRUCT(Limits, (), (worker_classes, resource_prefix, session_prefix))

/// Who is making a call. Nothing in a request's body can add to this.
struct Caller {
  std::string name;
  std::set<Scope> scopes;
  /// The permissions that it may set on a handoff. No scope implies one.
  std::vector<std::string> grants;
  Limits limits;
  /// How its calls arrive, for provenance.
  std::string transport;

  /// `admin` includes every scope, and `manage` includes `observe`.
  [[nodiscard]] bool may(Scope scope) const;
};

/// The command line on the data folder.
[[nodiscard]] Caller local_caller(std::vector<std::string> grants = {});

/// One `worker` or `mcp` process on the data folder. It has an identity of its own, and only its role.
[[nodiscard]] Caller local_process(std::string_view name, Scope role, std::string transport);

[[nodiscard]] bool is_local(const Caller& caller);

/// The holder of one attempt's own credential, who can act on that attempt and on nothing else.
[[nodiscard]] Caller attempt_caller(std::string_view attempt_id);
[[nodiscard]] bool is_attempt_caller(std::string_view name);

/// Whoever has signed a delivery to a webhook. It is used for nothing but to post that event.
[[nodiscard]] Caller webhook_caller(std::string_view name);

/// Who owns the attempts that run on a worker node.
[[nodiscard]] std::string node_caller_name(std::string_view node);

/// Who the journal names for what no caller asked for.
inline constexpr std::string_view runtime_name = "runtime";

}  // namespace bailiff
