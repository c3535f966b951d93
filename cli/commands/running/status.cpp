#include "cli/asking.hpp"
#include "cli/connection.hpp"
#include "cli/labels.hpp"
#include "cli/ledger.hpp"
#include "cli/output/annotations.hpp"
#include "cli/output/report_file.hpp"
#include "cli/output/summary.hpp"
#include "cli/output/terminal.hpp"
#include "cli/standing_views.hpp"
#include "json/write.hpp"
#include "rules/intake/intake.hpp"
#include "rules/standing/preview.hpp"

namespace bailiff::cli {
namespace {

class Status {
 public:
  Status(bool as_json, const RunOptions& how)
      : as_json_(as_json), how_(how), summary_(how.accepts), annotations_(!how.annotate.empty()) {}

  /// From here on, the standings are those of these questions, in order.
  void go_by(const gates::Questions& questions) {
    questions_ = &questions;
    report_ = report_for(how_.report, questions);
  }

  /// Without a client, none has been asked.
  void add(Client* client, json::Array standings) {
    std::vector<Entries> entries(standings.size());
    for (std::size_t i = 0; i < standings.size(); ++i) {
      const auto id = json::optional_string_at(standings[i], "handoff_id");
      if (json::find(standings[i], "views") != nullptr) continue;
      const bool has_more_to_tell = !is_clean_pass(standings[i]) && !fold_.hides(standings[i]);
      if (id && (has_more_to_tell || report_)) entries[i].push_back({.id = *id, .needs_no_receipt = true});
    }
    if (client != nullptr) read_views(*client, entries, how_.accepts, false);
    for (std::size_t i = 0; i < standings.size(); ++i) {
      for (const json::Value& view : json::elements(json::member(standings[i], "views"))) {
        if (!entries[i].empty()) entries[i].back().is_superseded = how_.accepts.appeals;
        entries[i].push_back({.view = view, .needs_no_receipt = true});
      }
      add(shown(std::move(standings[i])), entries[i]);
    }
  }

  [[nodiscard]] bool is_empty() const { return summary_.is_empty(); }

  // Nothing is printed until the folder has been left, or a pager could keep a `run` waiting for it.
  [[nodiscard]] Exit report() {
    if (is_empty() && questions_ == nullptr) {
      notify("No gate has been run yet. `bailiff status GATE` says what a run of one would ask.");
      return Exit::ok;
    }
    as_json_ ? lines_.read(print_bytes) : summary_.print();
    summary_.print_remarks(as_json_);
    if (!as_json_) print_line(summary_.totals(false));
    annotations_.print();
    if (how_.report)
      write_report_file(*how_.report,
                        [this](std::ostream& file) { report_->write(file, summary_.sentences()); });
    return summary_.exit();
  }

 private:
  void add(const json::Value& standing, Entries& entries) {
    const gates::Question* question = questions_ != nullptr ? &questions_->all()[added_] : nullptr;
    take_note(entries, standing);
    Row row = row_of(standing, entries, how_.accepts, fold_.hides(standing));
    if (question != nullptr) annotations_.add(*questions_, *question, row, standing);
    summary_.add(added_++, std::move(row), standing,
                 question != nullptr ? questions_->label_of(*question) : std::nullopt);
    if (question != nullptr && report_) report_->add(*question, standing, reason_in(entries));
    if (as_json_) lines_.add(json::write_line(standing));
  }

  bool as_json_;
  const RunOptions& how_;
  const gates::Questions* questions_ = nullptr;
  std::size_t added_ = 0;
  Summary summary_;
  Annotations annotations_;
  Fold fold_;
  std::unique_ptr<gates::Report> report_;
  Spool lines_;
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
        "The store has questions, but no run has recorded where an item stands. `bailiff status GATE` "
        "reads a gate's files, and `bailiff run GATE` records them.");
  });
}

/// Plain work is no item, so its handoff is all there is to go by.
json::Value standing_of_work(Client& client, gates::Questions& questions, const gates::Question& question) {
  const json::Value estimate = body_of(client.call("estimate", questions.handoff_for(question)));
  if (json::member(estimate, "state").is_null())
    return unasked(questions.resource_of(question), question.gate->name, question.fingerprint.text());
  return standing_in(body_of(
      client.call("get_handoff", json::Object{{"handoff_id", estimate.at("handoff_id")}, {"brief", true}})));
}

json::Value standing_with_no_store(gates::Questions& questions, const gates::Question& question,
                                   const std::vector<Route>& routes) {
  if (!questions.is_in_the_ledger(question))
    return unasked(questions.resource_of(question), question.gate->name, question.fingerprint.text());
  auto preview =
      rules::preview_of({}, *rules::intake(questions.handoff_for(question), local_caller().name), routes);
  if (!preview) throw Failure(Exit::bad_input, preview.error().detail);
  return std::move(*preview);
}

}  // namespace

Exit status(const Options& options, const InputOptions& input, const RunOptions& how) {
  if (how.report) check_report_file(*how.report, {".md", ".csv", ".jsonl"});
  Place place = find_place(options);
  Status status(options.json, how);
  if (input.file.empty()) {
    if (place.has_store())
      with_client(std::move(place), {}, [&](Client& client) {
        add_as_last_run(status, client);
        if (status.is_empty()) check_nothing_is_asked(client);
      });
    return status.report();
  }
  gates::Questions questions =
      read_questions(options, input, false, needs_columns(how.report), ledger_of(options, place));
  if (how.report) check_report_replaces_no_input(*how.report, options, place, input, questions);
  status.go_by(questions);
  if (!place.has_store()) {
    for (const gates::Question& question : questions.all())
      status.add(nullptr, json::Array(1, standing_with_no_store(questions, question,
                                                                place.runtime_options.config.routes)));
    return status.report();
  }
  with_client(std::move(place), {input.grants}, [&](Client& client) {
    (void)recognise_items(client, questions);
    bind_labels(client, questions, false);
    preview_all(client, questions, all_places(questions.all()), {},
                [&](std::span<const std::size_t> places, json::Array previews) {
                  for (std::size_t i = 0; i < places.size(); ++i) {
                    const gates::Question& question = questions.all()[places[i]];
                    if (previews[i].is_null()) previews[i] = standing_of_work(client, questions, question);
                    if (questions.is_in_the_ledger(question))
                      previews[i] = body_of(client.call("preview_submit", questions.handoff_for(question)));
                  }
                  status.add(&client, std::move(previews));
                });
  });
  return status.report();
}

}  // namespace bailiff::cli
