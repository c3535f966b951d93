#include "adapters/agents/agent.hpp"

#include <fmt/core.h>

#include "adapters/secrets.hpp"
#include "adapters/services/http_failure.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

Route with_proxies(Route route) {
  if (is_loopback(host_of_url(route.url).value_or(""))) return route;
  for (const std::string name : {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"})
    route.env.insert(route.env.end(), {name, text::ascii_lower(name)});
  return route;
}

json::Array events_in(std::string_view output) {
  json::Array events;
  for (const std::string& line : text::split(output, '\n')) {
    events.push_back(read_envelope(line));
  }
  return events;
}

}  // namespace

AgentAdapter::AgentAdapter(const Route& route, Processes& processes, const Variables& variables)
    : program_(with_proxies(route), processes, variables), key_(secret_in(variables, route.secret_env)) {}

void AgentAdapter::call(const Errand& errand, std::stop_token stop, Done done) const {
  const json::Value question = read_part(errand.grant.packet.question);
  const Prompt prompt = render_prompt(question, errand.grant.packet.fingerprint);
  ProcessSpec spec = spec_for(question, prompt);
  // Neither program starts without one, though a local server needs none.
  spec.variables[key_variable()] = key_.empty() ? "none" : key_;
  program_.run(std::move(spec), std::move(stop),
               [this, done = std::move(done)](ProcessResult result) { done(outcome_of(std::move(result))); });
}

json::Value AgentAdapter::preview(const Packet& packet, const Terms& /*terms*/) const {
  const json::Value question = read_part(packet.question);
  const ProcessSpec spec = spec_for(question, render_prompt(question, packet.fingerprint));
  json::Object files;
  for (const auto& [name, content] : spec.home_files) files[name] = content;
  return {{"command", json::array_of(spec.command)}, {"home", std::move(files)}, {"stdin", spec.input}};
}

void AgentAdapter::examine(Examined examined) const {
  if (Checkup found = program_.look(); !found.is_sound) return examined(std::move(found));
  ProcessSpec spec = program_.spec();
  spec.command.emplace_back("--version");
  spec.home_files[".keep"];
  program_.run(std::move(spec), {}, [this, examined = std::move(examined)](const ProcessResult& result) {
    if (result.end != ProcessEnd::exited || result.status != 0)
      return examined({false, program_.failure_of(result).detail});
    examined({true, fmt::format("It runs: {}. Only a call can try its key.",
                                text::head(text::repaired(text::trimmed(result.output)), 80))});
  });
}

ProcessSpec AgentAdapter::spec_for(const json::Value& question, const Prompt& prompt) const {
  ProcessSpec spec = program_.spec();
  spec.input = prompt.message();
  spec.home_files["instructions.txt"] = prompt.instructions;
  equip(spec, output_schema(route(), question));
  return spec;
}

Outcome AgentAdapter::outcome_of(ProcessResult result) const {
  result.errors = without_secret(std::move(result.errors), route().secret_env, key_);
  Transcript transcript = read(events_in(without_key(std::move(result.output), route().secret_env, key_)));
  ModelReply& reply = transcript.reply;
  if (transcript.is_concluded && !transcript.error) return bailiff::outcome_of(std::move(reply));

  Failure failure = transcript.error ? failure_of(*transcript.error, route()) : program_.failure_of(result);
  if (!transcript.error && result.end == ProcessEnd::exited && result.status == 0) {
    failure.code = "malformed_reply";
    failure.detail =
        fmt::format("The command did not print the events of {}. Check the judge's command, and its version.",
                    name_of(route().kind));
  }
  failure.partial_reply += reply.superseded + reply.text;
  // An earlier request of the same run was answered, and billed.
  failure.is_free = failure.is_free && failure.partial_reply.empty() && reply.usage.is_null();
  failure.model = std::move(reply.model);
  failure.usage = std::move(reply.usage);
  return failure;
}

}  // namespace bailiff
