#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "json/value.hpp"

// The public header and our own types have names in common, such as Handoff, so no file sees both. This is
// where they meet, in JSON.
namespace bailiff::library {

/// All that an Engine throws.
struct Refused : std::exception {
  explicit Refused(json::Value given) : problem(std::move(given)) {}

  json::Value problem;
};

struct FunctionRoute {
  /// As in a config, without a kind.
  json::Object settings;
  std::function<std::string(const json::Value& packet, std::stop_token)> answer;
};

/// The holder of a data folder, and a caller of its operations. Callable from any thread.
class Engine {
 public:
  Engine(const std::filesystem::path& folder, const std::filesystem::path& config,
         std::vector<FunctionRoute> routes, std::vector<std::string> grants);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Returns the body of the reply. While the actors restart, it is repeated under one request key.
  json::Value call(std::string_view operation, json::Value body);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// One document of JSON or YAML. Throws Refused.
[[nodiscard]] json::Value document_in(std::string_view text);

}  // namespace bailiff::library
