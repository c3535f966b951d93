#include "api/operations/handlers.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {

void get_caller(Exchange& exchange) {
  const Caller& caller = exchange.caller;
  json::Object view{{"name", caller.name}, {"attempt_id", nullptr}};
  if (is_attempt_caller(caller.name)) view["attempt_id"] = caller.name.substr(caller.name.find('/') + 1);
  json::Array& scopes = view["scopes"].emplace_array();
  for (const Scope scope : {Scope::observe, Scope::manage, Scope::work, Scope::relay, Scope::admin}) {
    if (caller.may(scope)) scopes.emplace_back(name_of(scope));
  }
  exchange.respond({200, std::move(view)});
}

void create_token(Exchange& exchange) {
  const std::string secret = new_secret(exchange.services().random);
  const Token token{.id = json::string_at(exchange.body, "name"),
                    .secret_hash = hash_of(secret),
                    .scopes = json::strings_of(json::member(exchange.body, "scopes")),
                    .limits = limits_from(exchange.body)};
  exchange.amend(token, [secret](Reply& reply) { reply.body["token"] = secret; });
}

void list_tokens(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  exchange.read(
      [after = *after, limit = exchange.limit()](Store& store) { return store.tokens(after, limit); },
      [exchange](const std::vector<Token>& tokens) {
        exchange.respond(exchange.page(
            "tokens", tokens, [](const Token& token) { return view_of(token); },
            std::ssize(tokens) == exchange.limit() ? std::optional(tokens.back().key) : std::nullopt));
      });
}

void revoke_token(Exchange& exchange) {
  const std::string name = json::string_at(exchange.body, "name");
  exchange.respond = [&api = exchange.api, name, respond = std::move(exchange.respond)](Response response) {
    // Also after a commit of unknown outcome.
    const bool revoked = response.ok();
    api.forget_token(name, revoked);
    respond(std::move(response));
    if (!revoked) return;
    for (const auto& listener : api.on_revoked) listener(name);
  };
  exchange.amend(Revocation{name});
}

}  // namespace bailiff::api
