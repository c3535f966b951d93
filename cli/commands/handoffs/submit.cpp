#include "cli/asking.hpp"
#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit submit(const Options& options, const InputOptions& input) {
  Place place = find_place(options);
  gates::Questions questions = read_questions(options, input, !place.server);
  std::vector<api::Response> replies(questions.all().size());
  SettingNews news;
  with_client(std::move(place), {input.grants}, [&](Client& client) {
    const auto gone = recognise_items(client, questions).gone;
    submit_all(client, questions, questions.all(), all_places(questions.all()), false,
               [&](std::size_t i, const api::Response& reply) {
                 replies[i] = reply;
                 news.add(reply.body);
               });
    mark_gone(client, gone);
  });
  news.mention();

  Table table({"HANDOFF", "STATE", "SUBMITTED", "RESOURCE"});
  for (std::size_t i = 0; i < replies.size(); ++i) {
    const auto& [status, body] = replies[i];
    if (options.json) print_json(json::write(body));
    table.add({json::string_at(body, "handoff_id"), json::string_at(body, "state"),
               status == 201 ? "now" : "before", questions.resource_of(questions.all()[i])});
  }
  if (!options.json) table.print();
  return Exit::ok;
}

}  // namespace bailiff::cli
