#include "api/exchange.hpp"

#include <charconv>

#include <fmt/core.h>

#include "json/write.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t default_limit = 100;
constexpr std::size_t max_state_bytes = std::size_t{1} << 20;

}  // namespace

bool Exchange::refuses(const std::optional<Problem>& problem) const {
  if (problem) respond(refusal(*problem));
  return problem.has_value();
}

Write Exchange::write(std::function<void(Reply&)> complete) const {
  return {caller, request_key, rendering<Reply>([complete = std::move(complete)](Reply reply) {
            if (complete) complete(reply);
            return Response{reply.status, std::move(reply.body)};
          })};
}

std::int64_t Exchange::limit() const {
  return json::integer_at(body, "limit", default_limit);
}

json::Value Exchange::cursor_after(std::int64_t key) const {
  return json::Value(fmt::format("{}-{}", services().plane.identity().incarnation, key));
}

Expected<std::int64_t> Exchange::cursor() const {
  const json::Value& given = json::member(body, "cursor");
  std::int64_t key = 0;
  if (given.is_null()) return key;
  const std::string_view number = json::string_of(given).substr(json::string_of(given).find('-') + 1);
  std::from_chars(number.begin(), number.end(), key);
  if (given == cursor_after(key)) return key;
  return field_problem(Code::invalid_request, "/cursor",
                       "is not one that this store gave out. Start again without it");
}

Expected<std::optional<Checkpoint>> Exchange::checkpoint(const json::Value& given,
                                                         const std::string& pointer) const {
  if (given.is_null()) return std::nullopt;
  const json::Value& state = json::member(given, "state");
  Checkpoint wanted{json::string_at(given, "session_id"), json::integer_at(given, "expected_version"),
                    std::make_shared<const std::string>(json::write(state))};
  if (auto problem = rules::check_session(caller, wanted.session_id)) return *problem;
  if (wanted.state->size() > max_state_bytes)
    return field_problem(Code::too_large, pointer + "/state",
                         "must be at most 1 MiB as JSON. Keep the rest elsewhere, and a reference here");
  wanted.state_hash = json::hash(state);
  return wanted;
}

std::optional<Problem> Exchange::check_whole_view() const {
  if (!caller.limits.narrow_the_view()) return std::nullopt;
  return Problem{Code::forbidden,
                 "This shows the whole store, and the token is limited to some resources or sessions. Use "
                 "one with no such limit."};
}

}  // namespace bailiff::api
