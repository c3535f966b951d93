#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "messages/names.hpp"
#include "messages/spend.hpp"
#include "messages/terms.hpp"
#include "platform/clock.hpp"

namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(RouteKind, command, openai, anthropic, claude, codex, service, github, human,
                        function)

/// What a model is sent as the shape of its output: the part of the contract that providers accept, all of
/// it, or nothing but the prompt.
BOOST_DEFINE_ENUM_CLASS(StructuredOutput, reduced, full, off)

/// Which of its two APIs an `openai` route speaks.
BOOST_DEFINE_ENUM_CLASS(OpenAiApi, chat, responses)

/// How a server is told what to cache: not at all, as OpenAI has it, or as Anthropic has it.
BOOST_DEFINE_ENUM_CLASS(CacheMark, none, breakpoint, control)

struct Header {
  std::string name;
  /// One of these two is empty.
  std::string value;
  std::string variable;
};

struct Packet;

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
  /// The models, or the routes with no model, whose passes it keeps.
  std::vector<std::string> replaces;
  std::optional<std::int64_t> requests_per_minute;
  /// The largest question that it takes.
  std::optional<std::int64_t> max_input_bytes;
  std::optional<Price> price;

  // For a route that runs a program.
  std::vector<std::string> command;
  /// The names of the environment variables that are passed on.
  std::vector<std::string> env;

  /// For one that a program which embeds the runtime has registered. It returns the reply, or throws.
  std::function<std::string(const Packet&, std::stop_token)> function;

  // For one that leads to a server.
  std::string url;
  /// The variable that holds its key or its signing secret; empty if it needs none.
  std::string secret_env;
  std::string ca_file;
  std::vector<Header> headers;

  // For a model.
  std::int64_t max_output_tokens = 4096;
  /// What its options set aside for thinking, which a limit must leave room for.
  std::int64_t thinking_tokens = 0;
  StructuredOutput structured_output = StructuredOutput::reduced;
  Feature max_tokens_field = Feature::max_tokens;
  OpenAiApi api = OpenAiApi::chat;
  CacheMark cache_mark = CacheMark::none;
  /// Its server is OpenAI's or Azure's, which may keep a reply unless told not to.
  bool may_store = false;
  bool batch = false;
  /// More members for each request.
  json::Object options;

  // For one whose answer may come later.
  /// How long it then has.
  Millis lease = 10min;
  /// Where others reach this server; empty if the config does not say.
  std::string public_url;
  std::string repository;
  std::string event_type = "bailiff";
  /// The name of the token with which a workflow calls.
  std::string caller;
  /// The names of the tokens that may answer on a human route; empty for any that may work.
  std::vector<std::string> reviewers;

  /// What this process lacks to use it at all, such as a key.
  std::optional<std::string> obstacle;
  /// The worker node that offers it; empty for one in this process's own config.
  std::string node;

  [[nodiscard]] bool is_agent() const { return kind == RouteKind::claude || kind == RouteKind::codex; }
  [[nodiscard]] bool is_api() const { return kind == RouteKind::openai || kind == RouteKind::anthropic; }
  [[nodiscard]] bool asks_a_model() const { return is_api() || is_agent(); }
};

/// Whether a worker node is connected, is expected back at any moment, or has left or been given up.
enum class Presence { here, away, gone };

/// What a route's server has refused.
struct Refusals {
  std::vector<Feature> features;
  WallTime at;
  /// Whom the route led to then.
  std::optional<std::string> provider;
  std::optional<std::string> model;
};
BOOST_DESCRIBE_STRUCT(Refusals, (), (features, at, provider, model))

/// How a route's last call ended.
struct Observation {
  std::string route;
  WallTime at;
  std::string status;
  std::string code;
  std::optional<std::string> model;
  /// By that call, or an earlier one.
  Refusals refusals;
  /// How many calls in a row have brought no valid answer.
  std::int64_t failures = 0;
};
BOOST_DESCRIBE_STRUCT(Observation, (), (route, at, status, code, model, refusals, failures))

/// Which handoffs this process starts attempts for.
enum class Dispatch { none, awaited, all };

}  // namespace bailiff
