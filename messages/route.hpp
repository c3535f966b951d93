#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/names.hpp"
#include "platform/clock.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(RouteKind, command)

/// One configured way to get a question answered.
struct Route {
  std::string name;
  RouteKind kind = RouteKind::command;
  std::vector<std::string> classes;
  std::vector<std::string> capabilities;
  std::int64_t concurrency = 4;
  Millis timeout = 120s;
  std::optional<std::string> provider;
  std::optional<std::string> model;

  std::vector<std::string> command;
  /// The names of the environment variables that are passed on.
  std::vector<std::string> env;
};

/// Which handoffs this process starts attempts for.
enum class Dispatch { none, awaited, all };

}  // namespace bailiff
