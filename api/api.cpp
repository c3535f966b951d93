#include "api/api.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

/// Takes the `request_key` out of a write's body.
Expected<std::optional<RequestKey>> take_request_key(Request& request) {
  static const RequestSchema schema(json::literal(
      R"({"type": "object", "properties": {"request_key": {"type": "string", "format": "id"}}})"));
  if (auto problem = schema.admit(request.body)) return *problem;
  const auto key = json::optional_string_at(request.body, "request_key");
  if (!key) return std::nullopt;
  json::Object& body = request.body.get_object();
  body.stable_erase("request_key");
  // A client's retry is the same request, though it runs in a new span.
  json::Value compared = body;
  compared.get_object().erase("trace");
  const json::Array scope{request.caller.name, json::string_at(request.body, "source_session_id"),
                          request.operation, *key};
  return RequestKey{json::hash(scope), json::hash(compared)};
}

}  // namespace

Response refusal(const Problem& problem) {
  return {http_status(problem.code), to_json(problem)};
}

void Api::call(Request request, std::function<void(Response)> respond) const {
  const Operation* operation = find_operation(request.operation);
  if (operation == nullptr) {
    return respond(refusal(
        {Code::not_found, fmt::format("There is no operation '{}'.", text::head(request.operation, 100))}));
  }
  if (!request.caller.may(operation->scope)) {
    return respond(refusal({Code::forbidden, fmt::format("{} needs the scope {}, which this caller lacks.",
                                                         operation->name, name_of(operation->scope))}));
  }
  auto request_key = operation->access == Access::write ? take_request_key(request) : std::nullopt;
  if (!request_key) return respond(refusal(request_key.error()));
  if (!operation->checks_own_input) {
    if (const auto problem = operation->input.admit(request.body)) return respond(refusal(*problem));
  }
  Exchange exchange{plane_,
                    executor_,
                    std::move(request.caller),
                    std::move(request.body),
                    std::move(*request_key),
                    std::move(request.hang_up),
                    std::move(respond)};
  operation->handle(exchange);
}

}  // namespace bailiff::api
