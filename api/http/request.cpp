#include "api/http/request.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

Expected<std::string> decoded(std::string_view part) {
  auto text = text::percent_decoded(part);
  if (text && !text::first_invalid(*text)) return std::move(*text);
  return Problem{Code::invalid_request,
                 "The URL is not percent-encoded UTF-8. Encode each id and value, and % itself as %25."};
}

/// If `path` fits the operation's, the segment that stands for a member, which may be empty.
std::optional<std::string_view> match(const Operation& operation, std::string_view path) {
  const auto open = operation.path.find('{');
  if (open == std::string_view::npos)
    return path == operation.path ? std::optional(std::string_view()) : std::nullopt;
  const std::string_view after = operation.path.substr(operation.path.find('}') + 1);
  if (path.size() <= open + after.size() || !path.starts_with(operation.path.substr(0, open)) ||
      !path.ends_with(after))
    return std::nullopt;
  const std::string_view segment = path.substr(open, path.size() - open - after.size());
  return segment.find('/') == std::string_view::npos ? std::optional(segment) : std::nullopt;
}

/// A query holds only text, so the schema says which values are numbers or truths.
json::Value typed(const Operation& operation, const std::string& name, const std::string& value) {
  const json::Value& type =
      json::member(json::member(json::member(operation.input.source(), "properties"), name), "type");
  auto literal = type == "integer" || type == "boolean" ? json::parse(value) : json::Value(value);
  return literal ? std::move(*literal) : json::Value("");
}

std::optional<Problem> read_query(Routed& routed, std::string_view query) {
  for (const std::string& pair : text::split(text::replaced(query, "+", " "), '&')) {
    const auto equals = std::min(pair.find('='), pair.size());
    const auto name = decoded(pair.substr(0, equals));
    const auto value = decoded(pair.substr(std::min(equals + 1, pair.size())));
    if (!name || !value) return name ? value.error() : name.error();
    if (value->empty()) continue;
    if (!routed.members.emplace(*name, typed(*routed.operation, *name, *value)).second) {
      return field_problem(Code::invalid_request, json::pointer_to("", *name),
                           "is given twice in the URL; give it once");
    }
  }
  return std::nullopt;
}

}  // namespace

Expected<Routed> route_request(std::string_view method, std::string_view target) {
  const auto question_mark = std::min(target.find('?'), target.size());
  std::vector<std::string> other_methods;
  for (const Operation& operation : operations()) {
    const auto segment = match(operation, target.substr(0, question_mark));
    if (!segment) continue;
    if (operation.method != method) {
      other_methods.emplace_back(operation.method);
      continue;
    }
    Routed routed{&operation};
    const auto id = decoded(*segment);
    if (!id) return id.error();
    if (!id->empty()) routed.members[operation.path_member()] = *id;
    if (auto problem = read_query(routed, target.substr(std::min(question_mark + 1, target.size()))))
      return *problem;
    return routed;
  }
  if (other_methods.empty())
    return Problem{Code::not_found,
                   "There is no such path. /openapi.json lists them; in an id, write / as %2F."};
  const std::string allowed = text::joined(other_methods, ", ");
  return Problem{.code = Code::method_not_allowed,
                 .detail = fmt::format("This path takes {}.", allowed),
                 .extra = {{"allow", allowed}}};
}

Expected<json::Value> input_of(const Routed& routed, std::string_view body) {
  body = text::without_byte_order_mark(body);
  // A batch wraps each call's own input in three more levels.
  auto input = text::trimmed(body).empty()
                   ? json::Value(json::Object())
                   : json::parse(body, json::max_depth + (routed.operation->name == "batch" ? 3 : 0));
  if (!input) {
    const json::ParseError& error = input.error();
    return Problem{error.too_deep ? Code::too_large : Code::malformed_json,
                   fmt::format("On line {} of the body, {}.", error.line, error.reason),
                   text::head(error.pointer, 400)};
  }
  if (!input->is_object()) return Problem{Code::invalid_request, "The body must be a JSON object.", ""};
  for (const auto& member : routed.members) {
    json::Value& present = input->get_object()[member.key()];
    if (!present.is_null() && present != member.value()) {
      return field_problem(Code::invalid_request, json::pointer_to("", member.key()),
                           "differs between the URL and the body; give it once");
    }
    present = member.value();
  }
  return std::move(*input);
}

std::string target_for(const Operation& operation, json::Object& input) {
  const auto encoded = [](const json::Value& value) {
    return text::percent_encoded(value.is_string() ? std::string(json::string_of(value))
                                                   : json::write(value));
  };
  std::string target(operation.path);
  if (const std::string_view member = operation.path_member(); !member.empty()) {
    target = text::replaced(target, fmt::format("{{{}}}", member), encoded(input[member]));
    input.stable_erase(member);
  }
  if (!operation.takes_query()) return target;
  char separator = '?';
  for (const auto& member : std::exchange(input, {})) {
    if (!member.value().is_null())
      target += fmt::format("{}{}={}", std::exchange(separator, '&'), std::string_view(member.key()),
                            encoded(member.value()));
  }
  return target;
}

Authority split_authority(std::string_view text) {
  const auto colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos && text.find(']', colon) == std::string_view::npos;
  Authority authority{text::ascii_lower(has_port ? text.substr(0, colon) : text),
                      std::string(has_port ? text.substr(colon + 1) : "")};
  if (authority.host.starts_with('[') && authority.host.ends_with(']'))
    authority.host = authority.host.substr(1, authority.host.size() - 2);
  return authority;
}

}  // namespace bailiff::api
