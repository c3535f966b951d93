#include "cli/asking.hpp"
#include "cli/connection.hpp"
#include "cli/output/standing_report.hpp"
#include "cli/output/terminal.hpp"
#include "cli/standing_views.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

class Status {
 public:
  Status(bool as_json, Leniency accepts) : as_json_(as_json), accepts_(accepts) {}

  /// Without a client, none has been asked.
  void add(Client* client, json::Array standings) {
    std::vector<Entries> entries(standings.size());
    for (std::size_t i = 0; i < standings.size(); ++i) {
      const auto id = json::optional_string_at(standings[i], "handoff_id");
      if (id && !is_clean_pass(standings[i])) entries[i].push_back({.id = *id, .needs_no_receipt = true});
    }
    if (client != nullptr) read_views(*client, entries, accepts_, false);
    for (std::size_t i = 0; i < standings.size(); ++i) {
      take_note(entries[i], standings[i]);
      rows_.push_back(row_of(standings[i], entries[i], accepts_));
      if (as_json_) lines_.append(json::write(shown(std::move(standings[i])))).append("\n");
    }
  }

  [[nodiscard]] bool is_empty() const { return rows_.empty(); }

  // Nothing is printed until the folder has been left, or a pager could keep a `run` waiting for it.
  [[nodiscard]] Exit report() const {
    if (rows_.empty()) {
      notify("No gate has been run yet. `bailiff status GATE` says what a run of one would ask.");
    } else if (as_json_) {
      print_json(lines_.substr(0, lines_.size() - 1));
    } else {
      print_rows(rows_, accepts_);
      print_line(totals_of(rows_, false));
    }
    return exit_for(rows_);
  }

 private:
  bool as_json_;
  Leniency accepts_;
  std::vector<Row> rows_;
  std::string lines_;
};

void add_as_last_run(Status& status, Client& client) {
  json::Object filter{{"limit", 256}};
  do {
    json::Value page = body_of(client.call("get_standing", filter));
    status.add(&client, std::move(page.at("items").as_array()));
    filter["cursor"] = json::member(page, "next_cursor");
  } while (!filter["cursor"].is_null());
}

/// With no item on record, status 0 would pass over the rejects of an older store.
void check_nothing_is_asked(Client& client) {
  for_each_listed(client, "list_handoffs", "handoffs", {{"limit", 1}}, [](const json::Value&) -> bool {
    throw Failure(
        Exit::unfinished,
        "The store has handoffs, but no run has recorded where an item stands. `bailiff status GATE` "
        "reads a gate's files, and `bailiff run GATE` records them.");
  });
}

/// Plain work is no item, so its handoff is all there is to go by.
json::Value standing_of_work(Client& client, gates::Questions& questions, const gates::Question& question) {
  const json::Value estimate = body_of(client.call("estimate", questions.handoff_for(question)));
  if (json::member(estimate, "state").is_null())
    return unasked(questions.resource_of(question), question.gate->name);
  return standing_in(body_of(
      client.call("get_handoff", json::Object{{"handoff_id", estimate.at("handoff_id")}, {"brief", true}})));
}

}  // namespace

Exit status(const Options& options, const InputOptions& input, const Leniency& accepts) {
  Place place = find_place(options);
  Status status(options.json, accepts);
  if (input.file.empty()) {
    if (place.has_store())
      with_client(std::move(place), {}, [&](Client& client) {
        add_as_last_run(status, client);
        if (status.is_empty()) check_nothing_is_asked(client);
      });
    return status.report();
  }
  gates::Questions questions = read_questions(options, input, false);
  if (!place.has_store()) {
    for (const gates::Question& question : questions.all())
      status.add(nullptr, json::Array(1, unasked(questions.resource_of(question), question.gate->name)));
    return status.report();
  }
  with_client(std::move(place), {input.grants}, [&](Client& client) {
    (void)recognise_items(client, questions);
    preview_all(client, questions, all_places(questions), false,
                [&](std::span<const std::size_t> places, json::Array previews) {
                  for (std::size_t i = 0; i < places.size(); ++i) {
                    if (previews[i].is_null())
                      previews[i] = standing_of_work(client, questions, questions.all()[places[i]]);
                  }
                  status.add(&client, std::move(previews));
                });
  });
  return status.report();
}

}  // namespace bailiff::cli
