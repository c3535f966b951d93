#include <algorithm>
#include <csignal>

#include <fmt/core.h>

#include "cli/asking.hpp"
#include "cli/commands/running/awaiting.hpp"
#include "cli/connection.hpp"
#include "cli/labels.hpp"
#include "cli/ledger.hpp"
#include "cli/output/annotations.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/report_file.hpp"
#include "cli/output/summary.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis patience_with_server = 2min;
constexpr Millis patience_with_others_calls = 20s;
/// How many whole views, with their questions, are in memory at once.
constexpr std::size_t views_at_once = 16;

class Run {
 public:
  Run(gates::Questions& questions, const RunOptions& how, bool as_json, Annotations& annotations)
      : questions_(questions),
        annotations_(annotations),
        how_(how),
        as_json_(as_json),
        entries_(questions.all().size()),
        summary_(how.accepts),
        report_(report_for(how.report, questions)) {}

  void carry_out(Client& client, const Bill& bill, bool outlast_restarts) {
    client_ = &client;
    awaiting_.emplace(client, how_, bill);
    bind_labels(client, questions_, true);
    for (const std::size_t place : all_places(questions_.all())) {
      const gates::Question& question = questions_.all()[place];
      if (const auto& checks = question.gate->spot_check;
          checks && checks->takes(question.fingerprint.text()))
        checked_.push_back(place);
    }
    const auto [gone, knows_any] = recognise_items(client, questions_);
    carry_other_gates_rejects(client, questions_);
    const Places due = knows_any ? without_those_at_rest() : all_places(questions_.all());
    const Places doubtful = submit(due);
    mark_gone(client, gone);
    news_.mention();
    if (outlast_restarts) client.set_patience(patience_with_server);
    await(due);
    // A pass that was on its way under other settings may not be the present judge's.
    Places again;
    preview_all(client, questions_, doubtful, {how_.ask_erased},
                [&](auto places, const json::Array& previews) {
                  for (std::size_t i = 0; i < places.size(); ++i) {
                    if (json::member(previews[i], "is_recorded") == false) again.push_back(places[i]);
                  }
                });
    submit(again);
    await(again);
    send_spot_checks();
  }

  /// Reads each standing once more, as a result, a receipt or a late reply has changed it.
  void conclude() {
    Places open = all_places(questions_.all());
    std::erase_if(open, [this](std::size_t place) { return entries_[place].empty(); });
    preview_all(*client_, questions_, open, {how_.ask_erased}, [this](auto places, json::Array previews) {
      for (std::size_t first = 0; first < places.size(); first += views_at_once) {
        const std::size_t count = std::min(views_at_once, places.size() - first);
        conclude_some(places.subspan(first, count), std::span(previews).subspan(first, count));
      }
    });
  }

  [[nodiscard]] const Summary& summary() const { return summary_; }

  void write_report(const std::string& path) const {
    if (report_)
      return write_report_file(path,
                               [this](std::ostream& file) { report_->write(file, summary_.sentences()); });
    write_report_file(path, {reported_, summary_.totals(true), summary_.remarks(), began_at_},
                      how_.accepts.flagged);
  }

 private:
  [[nodiscard]] bool shows_every_view() const { return as_json_ || how_.report; }

  /// A text is not even sent if the store has its verdict, its receipt and its place already.
  Places without_those_at_rest() {
    Places texts;
    Places due;
    for (const std::size_t place : all_places(questions_.all()))
      (questions_.all()[place].gate->texts && !questions_.is_in_the_ledger(questions_.all()[place]) ? texts
                                                                                                    : due)
          .push_back(place);
    preview_all(*client_, questions_, texts, {how_.ask_erased},
                [&](auto places, const json::Array& previews) {
                  for (std::size_t i = 0; i < places.size(); ++i) {
                    if (!take_if_at_rest(places[i], previews[i])) due.push_back(places[i]);
                  }
                });
    std::ranges::sort(due);
    return due;
  }

  bool take_if_at_rest(std::size_t place, const json::Value& preview) {
    if (json::member(preview, "is_recorded") != true || !json::member(preview, "appeal").is_null() ||
        !json::member(preview, "note").is_null() ||
        std::ranges::count(json::elements(json::member(preview, "consumed_by")),
                           json::Value(how_.consumer)) == 0)
      return false;
    news_.add(preview);
    const bool is_folded = fold_.hides(preview);
    if ((is_clean_pass(preview) || is_folded) && !shows_every_view() &&
        !std::ranges::binary_search(checked_, place)) {
      Row row = row_of(preview, {}, how_.accepts, is_folded);
      row.answered = Answered::before;
      row.flip.clear();
      annotations_.add(questions_, questions_.all()[place], row, preview);
      summary_.add(place, std::move(row), preview, questions_.label_of(questions_.all()[place]));
    } else {
      entries_[place].push_back({json::string_at(preview, "handoff_id"), true, {}, "already_consumed"});
    }
    return true;
  }

  /// Returns those that may be on their way under other settings.
  Places submit(const Places& places) {
    Places doubtful;
    submit_all(
        *client_, questions_, questions_.all(), places, how_.ask_erased,
        [&](std::size_t place, const api::Response& reply) {
          const std::string state = json::string_at(reply.body, "state");
          const bool has_result = state == "validated" || state == "consumed";
          entries_[place] = {{json::string_at(reply.body, "handoff_id"), has_result && reply.status != 201}};
          entries_[place].front().is_carried = has_result && reply.status == 201;
          if (json::find(reply.body, "changed") != nullptr) has_changed_[place] = true;
          if (state == "failed") failed_.insert(place);
          if (state == "leased" ||
              (!has_result && !json::elements(json::member(reply.body, "ignored")).empty()))
            doubtful.push_back(place);
          news_.add(reply.body);
        });
    std::ranges::sort(doubtful);
    return doubtful;
  }

  void await(Places places) {
    // The holder starts the first ones that are waited for at once.
    std::ranges::stable_sort(places, std::greater(),
                             [this](std::size_t place) { return questions_.all()[place].gate->priority; });
    for (const std::size_t place : places)
      awaiting_.value().add(entries_[place], questions_.all()[place].fingerprint, failed_.erase(place) > 0);
    awaiting_.value().finish();
  }

  /// They come after the verdicts, so that one can take the answer of a ladder's last rung. Only the appeal
  /// of one is waited for.
  void send_spot_checks() {
    Asked checks;
    for (const std::size_t place : checked_) {
      gates::Question& check = checks.emplace_back(questions_.all()[place]);
      check.aside = &check.gate->spot_check.value().judge;
    }
    submit_all(
        *client_, questions_, checks, all_places(checks), false, [this](auto, const api::Response& reply) {
          if (!how_.retry_failed || json::member(reply.body, "state") != "failed") return;
          client_->send("retry", client_->keyed("retry", {{"handoff_id", reply.body.at("handoff_id")}}),
                        [](const api::Response&) {});
        });
    std::deque<Entries> appealed;
    preview_all(*client_, questions_, checked_, {how_.ask_erased},
                [&](auto places, const json::Array& previews) {
                  for (std::size_t i = 0; i < places.size(); ++i) {
                    if (!is_overruled(previews[i]) || json::member(previews[i], "appeal") != "waiting")
                      continue;
                    awaiting_.value().add(
                        appealed.emplace_back(Entries{{json::string_at(previews[i], "handoff_id")}}),
                        questions_.all()[places[i]].fingerprint, false);
                  }
                });
    awaiting_.value().finish();
  }

  void conclude_some(std::span<const std::size_t> places, std::span<json::Value> standings) {
    std::vector<Entries> items(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      Entries& own = entries_[places[i]];
      const bool needs_no_view = !shows_every_view() && !own.front().consume.is_null() &&
                                 (is_clean_pass(standings[i]) || fold_.hides(standings[i]));
      if (is_overruled(standings[i])) {
        own = {{.id = json::string_at(standings[i], "handoff_id"),
                .answered_before = own.front().answered_before,
                .consume = own.front().consume,
                .needs_no_receipt = true,
                .is_carried = own.front().is_carried}};
      }
      if (!needs_no_view) items[i] = own;
    }
    read_views(*client_, items, how_.accepts, as_json_);
    for (std::size_t i = 0; i < places.size(); ++i) {
      json::Value& standing = standings[i];
      if (standing.is_null()) standing = standing_in(items[i].front().view);
      take_note(items[i], standing);
      Row row = row_of(standing, items[i], how_.accepts, fold_.hides(standing));
      row.answered =
          how_answered(items[i].empty() || is_overruled(standing) ? entries_[places[i]] : items[i]);
      if (row.answered != Answered::now && !has_changed_[places[i]]) row.flip.clear();
      if (row.answered == Answered::now) standing.at("why") = standing.at("changed");
      entries_[places[i]] = Entries();
      const gates::Question& question = questions_.all()[places[i]];
      annotations_.add(questions_, question, row, standing);
      if (how_.report && !report_) add_locations(items[i], questions_, question, standing);
      summary_.add(places[i], std::move(row), standing, questions_.label_of(question));
      if (report_) report_->add(question, shown(standing), reason_in(items[i]));
      for (RunEntry& entry : items[i]) show(std::move(entry), standing);
    }
  }

  [[nodiscard]] Answered how_answered(const Entries& entries) const {
    const RunEntry& last = entries.back();
    // A call that failed was still made, and perhaps paid for.
    const auto is_new_call = [&](const json::Value& attempt) {
      return (json::member(attempt, "status") != "released" || !json::member(attempt, "usage").is_null()) &&
             json::string_at(attempt, "claimed_at") >= began_at_ &&
             json::member(json::member(attempt, "provenance"), "transport") != json::Value(carried_transport);
    };
    if (!last.view.is_null() && json::member(last.view, "result").is_null()) {
      if (std::ranges::any_of(json::elements(json::member(last.view, "attempts")), is_new_call))
        return Answered::now;
      return entries.size() > 1 && entries.front().answered_before ? Answered::before : Answered::not_yet;
    }
    if (last.answered_before) return Answered::before;
    return last.is_carried ? Answered::carried : Answered::now;
  }

  void show(RunEntry entry, const json::Value& standing) {
    json::Object& view = entry.view.as_object();
    view["consume"] = entry.consume;
    // A spot check speaks for the item, under whatever name it was asked.
    for (const auto* name : {"resource_id", "task_or_gate"}) {
      if (is_overruled(standing) && json::member(entry.view, "appeal_of").is_null())
        view[name] = standing.at(name);
    }
    if (as_json_) {
      json::Object line = view;

      for (auto& member : shown(standing)) line.emplace(member.key(), std::move(member.value()));
      print_json(json::write(line));
      if (!entry.refusal.empty()) complain(entry.refusal);
    }
    view.erase("question");
    if (how_.report && !report_) reported_.push_back(std::move(entry));
  }

  gates::Questions& questions_;
  Annotations& annotations_;
  const RunOptions& how_;
  bool as_json_;
  std::string began_at_ = to_rfc3339(SystemClock().now().wall);
  Client* client_ = nullptr;
  std::optional<Awaiting> awaiting_;
  SettingNews news_;
  /// These two are by question. One that is in the summary has no entries.
  std::vector<Entries> entries_;
  std::vector<bool> has_changed_ = std::vector<bool>(entries_.size());
  Summary summary_;
  Fold fold_;
  std::unique_ptr<gates::Report> report_;
  std::set<std::size_t> failed_;
  /// Those that get a spot check.
  Places checked_;
  /// For a page, or JUnit.
  std::vector<RunEntry> reported_;
};

void check_consumer(const std::string& name) {
  json::Value request{{"handoff_id", "any"}, {"consumer", as_text(name)}};
  if (const auto problem = api::find_operation("consume")->input.admit(request))
    throw Failure(Exit::bad_input, "--" + problem->detail);
}

}  // namespace

Exit run(const Options& options, const InputOptions& input, const RunOptions& how) {
  check_consumer(how.consumer);
  Annotations annotations(!how.annotate.empty());
  if (how.report) check_report_file(*how.report, {".html", ".md", ".csv", ".jsonl", ".xml"});
  Place place = find_place(options, Dispatch::awaited);
  place.runtime_options.keeps_to_its_routes = true;
  gates::Questions questions =
      read_questions(options, input, !place.server, needs_columns(how.report), ledger_of(options, place));
  const auto key = questions.ledger() != nullptr ? signing_key() : std::nullopt;
  for (const gates::Gate& gate : questions.gates()) {
    const json::Value* judge = gate.handoff.if_contains("target_worker_class");
    if (gate.spot_check && judge != nullptr && !gate.handoff.contains("panel"))
      check_judges_differ({std::string(json::string_of(*judge)), gate.spot_check->judge.worker_class},
                          place.runtime_options.config.routes);
  }
  if (how.dry_run) return dry_run(options, std::move(place), input, how, questions, questions.all());
  if (how.report) check_report_replaces_no_input(*how.report, options, place, input, questions);
  Bill bill(questions, how.budget);
  Run job(questions, how, options.json, annotations);
  const Summary& summary = job.summary();
  const auto work = [&](Client& client) {
    bill.open(client);
    job.carry_out(client, bill, !options.server.empty());
    if (questions.ledger() != nullptr) bring_ledger_up_to_date(client, questions, key);
    job.conclude();
    if (!options.json) {
      summary.print();
      bill.print();
    }
    summary.print_remarks(options.json);
    if (!options.json) print_line(summary.totals(true));
    annotations.print();
    flush_output();
    if (how.report) job.write_report(*how.report);
    // Nothing of this command's is left to lose, so from here on Ctrl-C simply ends it.
    for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, SIG_DFL);
    client.link().linger_on_leaving(patience_with_others_calls);
  };
  try {
    with_client(std::move(place), {input.grants}, work);
  } catch (const Failure&) {
    if (is_stop_asked() && questions.ledger() != nullptr) save_after_a_stop(options, questions, key);
    throw;
  }
  return summary.exit();
}

}  // namespace bailiff::cli
