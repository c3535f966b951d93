#pragma once

#include <filesystem>

#include "messages/problem.hpp"
#include "messages/route.hpp"

namespace bailiff {

/// `given` fits the config's schema, and stands at `pointer` in a config in `folder`.
[[nodiscard]] Expected<Route> route_from(const json::Value& given, const std::string& pointer,
                                         const std::filesystem::path& folder);

/// Refuses what is not a variable's name, without repeating it: it may be the secret itself.
[[nodiscard]] std::optional<Problem> check_variable_name(const std::string& name, const std::string& pointer);

[[nodiscard]] std::optional<Problem> check_url(const std::string& url, const std::string& pointer);

[[nodiscard]] inline Problem mistake(const std::string& pointer, std::string_view demand) {
  return field_problem(Code::invalid_request, pointer, demand);
}

}  // namespace bailiff
