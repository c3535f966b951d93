#include "cli/commands/handoffs/submit.hpp"

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

void submit_one(Client& client, Input& input, api::Response& reply) {
  client.send("submit", input.handoff, [&client, &input, &reply](api::Response response) {
    if (json::string_at(response.body, "code") == name_of(Code::already_asked)) {
      notify(fmt::format("{}: already asked as handoff {}, which stands.", input.origin,
                         json::string_at(response.body, "handoff_id")));
      input.handoff.as_object().stable_erase("handoff_id");
      return submit_one(client, input, reply);
    }
    if (response.status >= 500 || response.status == http_status(Code::unauthenticated) ||
        json::member(response.body, "code") == "forbidden")
      (void)body_of(response);
    reply = std::move(response);
    input.handoff = nullptr;
  });
  // Only one with a given id can need sending again.
  if (json::member(input.handoff, "handoff_id").is_null()) input.handoff = nullptr;
}

/// `member` of each reply lists fields. `sentence` takes how many handoffs, and which fields.
void mention(const std::vector<api::Response>& replies, std::string_view member,
             fmt::format_string<std::string, const std::string&> sentence) {
  std::map<std::string, std::int64_t> counts;
  for (const api::Response& reply : replies) {
    const auto fields = json::strings_of(json::member(reply.body, member));
    if (!fields.empty()) ++counts[text::joined(fields, ", ")];
  }
  for (const auto& [fields, count] : counts)
    notify(fmt::format(sentence, count_of(count, "handoff"), fields));
}

}  // namespace

std::vector<api::Response> submit_all(Client& client, std::vector<Input>& inputs) {
  std::vector<api::Response> replies(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) submit_one(client, inputs[i], replies[i]);
  client.finish();
  std::int64_t refused = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (replies[i].ok()) continue;
    ++refused;
    complain(fmt::format("{}: {}", inputs[i].origin, json::string_at(replies[i].body, "detail")));
  }
  if (refused > 0) {
    throw Failure(Exit::bad_input,
                  fmt::format("The store refused {} of {}. Any others are stored, and nobody was asked.",
                              refused, count_of(std::ssize(inputs), "handoff")));
  }
  if (std::ranges::any_of(replies, [](const api::Response& reply) {
        return std::ranges::count(json::strings_of(json::member(reply.body, "ignored")), "panel") > 0;
      }))
    notify(
        "A panel is fixed when its question is first asked. To have another one vote, give the gate a new "
        "name.");
  mention(
      replies, "ignored",
      "For {} already answered, running, or first asked by another session, these changes were ignored: {}.");
  mention(replies, "replaced", "For {} not yet answered, the file's settings replaced the stored ones: {}.");
  return replies;
}

Exit submit(const Options& options, const InputOptions& input) {
  Place place = find_place(options);
  std::vector<Input> inputs = read_inputs(options, input, !place.server);
  std::vector<api::Response> replies;
  with_client(std::move(place), {input.grants},
              [&](Client& client) { replies = submit_all(client, inputs); });

  Table table({"HANDOFF", "STATE", "SUBMITTED", "RESOURCE"});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [status, body] = replies[i];
    if (options.json) print_json(json::write(body));
    table.add({json::string_at(body, "handoff_id"), json::string_at(body, "state"),
               status == 201 ? "now" : "before", inputs[i].resource_id});
  }
  if (!options.json) table.print();
  return Exit::ok;
}

}  // namespace bailiff::cli
