#include "messages/caller.hpp"

namespace bailiff {

bool Caller::may(Scope scope) const {
  return scopes.contains(scope) || scopes.contains(Scope::admin) ||
         (scope == Scope::observe && scopes.contains(Scope::manage));
}

Caller local_caller(std::vector<std::string> grants) {
  return {.name = "local", .scopes = {Scope::admin}, .grants = std::move(grants), .transport = "socket"};
}

Caller local_worker(std::string_view name) {
  return {.name = std::string("local/").append(name), .scopes = {Scope::work}, .transport = "socket"};
}

}  // namespace bailiff
