#include "messages/caller.hpp"

namespace bailiff {

bool Caller::may(Scope scope) const {
  return scopes.contains(scope) || scopes.contains(Scope::admin) ||
         (scope == Scope::observe && scopes.contains(Scope::manage));
}

Caller local_caller(std::vector<std::string> grants) {
  return {.name = "local", .scopes = {Scope::admin}, .grants = std::move(grants), .transport = "socket"};
}

Caller local_process(std::string_view name, Scope role, std::string transport) {
  return {.name = std::string("local/").append(name), .scopes = {role}, .transport = std::move(transport)};
}

bool is_local(const Caller& caller) {
  return caller.name == "local" || caller.name.starts_with("local/");
}

Caller attempt_caller(std::string_view attempt_id) {
  return {.name = std::string("attempt/").append(attempt_id), .scopes = {Scope::work}, .transport = "http"};
}

bool is_attempt_caller(std::string_view name) {
  return name.starts_with("attempt/");
}

Caller webhook_caller(std::string_view name) {
  return {.name = std::string("webhook/").append(name), .scopes = {Scope::manage}, .transport = "http"};
}

std::string node_caller_name(std::string_view node) {
  return std::string("node/").append(node);
}

}  // namespace bailiff
