#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

Exit create_token(const Options& options, const std::string& name, const TokenOptions& token) {
  const json::Value made =
      call_once(find_place(options), "create_token",
                {{"name", as_text(name)},
                 {"scopes", texts_of(token.scopes)},
                 {"worker_classes",
                  token.worker_classes.empty() ? json::Value() : json::Value(texts_of(token.worker_classes))},
                 {"resource_prefix", text_or_null(token.resource_prefix)},
                 {"session_prefix", text_or_null(token.session_prefix)}});
  options.json ? print_json(json::write(made)) : print_line(json::string_at(made, "token"));
  if (!options.json) notify("Keep this token now: it is not stored, and cannot be shown again.");
  return Exit::ok;
}

Exit list_tokens(const Options& options) {
  const json::Array tokens = whole_list(options, "list_tokens", "tokens");
  Table table({"NAME", "SCOPES", "CLASSES", "RESOURCES", "SESSIONS", "STATUS"});
  for (const json::Value& token : tokens) {
    if (options.json) print_json(json::write(token));
    const auto names = [&](std::string_view member) {
      return json::member(token, member).is_null()
                 ? "*"
                 : text::joined(json::strings_of(json::member(token, member)), ",");
    };
    table.add({json::string_at(token, "name"), names("scopes"), names("worker_classes"),
               json::string_at(token, "resource_prefix") + "*",
               json::string_at(token, "session_prefix") + "*",
               json::member(token, "revoked_at").is_null() ? "active" : "revoked"});
  }
  if (!options.json) tokens.empty() ? notify("There are no tokens yet.") : table.print();
  return Exit::ok;
}

Exit revoke_token(const Options& options, const std::string& name) {
  const json::Value token =
      call_once(find_existing_place(options), "revoke_token", {{"name", as_text(name)}});
  options.json ? print_json(json::write(token)) : print_line(fmt::format("Revoked {}.", name));
  return Exit::ok;
}

}  // namespace bailiff::cli
