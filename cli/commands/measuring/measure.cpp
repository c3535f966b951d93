#include <fmt/core.h>

#include "cli/commands/measuring/sheets.hpp"
#include "cli/commands/running/awaiting.hpp"
#include "cli/labels.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/report_file.hpp"
#include "gates/measure/trust.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr gates::Share usual_confidence{gates::Share::whole / 10 * 9};
constexpr std::size_t most_named_in_a_terminal = 5;
constexpr std::size_t answers_at_once = 128;

[[noreturn]] void refuse_measuring(const std::string& why) {
  throw Failure(Exit::bad_input, why);
}

std::vector<std::string> own_judges_of(const gates::Gate& gate) {
  if (!gate.handoff.contains("panel"))
    return {std::string(json::string_of(gate.handoff.at("target_worker_class")))};
  refuse_measuring("This gate has a panel, so say whom to measure, such as --judges cheap,strong+second.");
}

gates::Measurement plan_for(const gates::Questions& questions, const MeasureOptions& what) {
  if (questions.gates().size() > 1)
    refuse_measuring(
        "This file has several gates, and a judge is measured on one. Give that a file of its own.");
  gates::Measurement all{.confidence = what.confidence.value_or(usual_confidence),
                         .target = what.target,
                         .last = as_text(what.last)};
  if (all.confidence.value() < 0.5 || all.confidence.value() >= 1)
    refuse_measuring("--confidence must be at least 50% and less than 100%, such as 90%.");
  if (all.target && (all.target->value() <= 0 || all.target->value() >= 1))
    refuse_measuring("--target must be more than 0% and less than 100%, such as 85%.");
  for (const std::string& given :
       what.judges.empty() ? own_judges_of(questions.gates().front()) : what.judges) {
    Rung judge;
    for (const std::string& part : text::split(as_text(given), '+')) {
      const std::string name(text::trimmed(part));
      const auto place =
          std::ranges::find(all.classes, name, &gates::Measurement::Class::name) - all.classes.begin();
      if (name.empty() || name.find('#') != std::string::npos || std::ranges::count(judge.seats, place) > 0)
        refuse_measuring(fmt::format("--judges {}: give a class, or different classes joined by +.", given));
      if (place == std::ssize(all.classes)) all.classes.push_back({name});
      judge.seats.push_back(place);
    }
    if (judge.seats.empty() || std::ranges::count(all.judges, judge) > 0)
      refuse_measuring("--judges: name each judge once, with commas between.");
    all.judges.push_back(std::move(judge));
  }
  if (all.target && std::ranges::count(all.classes, all.last, &gates::Measurement::Class::name) > 0)
    refuse_measuring(
        fmt::format("{} is among the judges, and on the last rung would give verdicts that it has not "
                    "earned. Name a person's class with --last.",
                    all.last));
  return all;
}

/// A class that no route has may be a worker's, but hardly if it is a route's name.
void check_are_classes(const std::vector<std::string>& given, const std::vector<Route>& routes) {
  for (const std::string& name : given) {
    const auto named = std::ranges::find(routes, name, &Route::name);
    const auto serves = [&](const Route& route) { return std::ranges::count(route.classes, name) > 0; };
    if (named == routes.end() || std::ranges::any_of(routes, serves)) continue;
    refuse_measuring(
        fmt::format("--judges takes classes, and {0} is a judge's name. In bailiff.yaml, {0} has the classes "
                    "[{1}]. To call it {0} here, add that word to them.",
                    name, text::joined(named->classes, ", ")));
  }
}

/// The reason, and the first quote, in one line.
std::string objection_in(const json::Value& view) {
  std::string words = text::head(reason_given(view), 300);
  if (const json::Value* quote = json::resolve(view, "/result/output/evidence/0/quote"))
    words += fmt::format(" It quotes \"{}\"", text::head(plain(*quote), 100));
  return text::replaced(words, "\n", " ");
}

void print_sheet(const Sheet& sheet) {
  if (!sheet.heading.empty()) print_line(sheet.heading, Tone::good);
  if (!sheet.rows.empty()) {
    Table table(sheet.rows.front());
    for (const auto& row : std::span(sheet.rows).subspan(1)) table.add({row.begin(), row.end()});
    table.print();
  }
  for (const std::string& sentence : sheet.sentences) print_paragraph(sentence, "");
  print_line();
}

class Measuring {
 public:
  Measuring(gates::Questions& questions, const MeasureOptions& what)
      : questions_(questions), all_(plan_for(questions, what)) {
    for (const auto& one : all_.classes) judges_.push_back({Aside::measure, one.name});
  }

  /// Without a client there is no store, and so no spot check.
  void choose_items(Client* client) {
    const Asked& every = questions_.all();
    std::vector<gates::Label> labels;
    labels.reserve(every.size());
    for (const gates::Question& question : every) labels.push_back(questions_.label_of(question));
    if (client != nullptr) {
      Places unlabelled = all_places(every);
      std::erase_if(unlabelled, [&](std::size_t place) { return labels[place].has_value(); });
      preview_all(*client, questions_, unlabelled, {}, [&](auto places, const json::Array& previews) {
        for (std::size_t i = 0; i < places.size(); ++i)
          labels[places[i]] = gates::label_with(previews[i], {});
      });
    }
    all_.items.clear();
    all_.names.clear();
    asked_.clear();
    for (const gates::AsideJudge& judge : judges_) {
      for (std::size_t i = 0; i < every.size(); ++i) {
        const gates::Label label = labels[i];
        if (!label) continue;
        asked_.emplace_back(every[i]).aside = &judge;
        if (&judge != judges_.data()) continue;
        all_.items.push_back({*label, rules::Votes(judges_.size())});
        all_.names.push_back(questions_.resource_of(every[i]));
      }
    }
    if (!asked_.empty()) return;
    if (const auto& texts = questions_.gates().front().texts; texts && !texts->labels.empty())
      refuse_measuring(fmt::format(
          "No item has a label in {}. Give each its whole name there, as `bailiff status` shows it.",
          texts->labels));
    refuse_measuring(
        "No item has a label, so there is nothing to measure a judge by. In the gate file, name the column "
        "that "
        "has them as rows.label, or a table of item,label as labels; or answer some spot checks.");
  }

  void ask(Client& client, const RunOptions& how, const Bill& bill) {
    std::vector<Entries> entries(asked_.size());
    std::vector<bool> has_failed(asked_.size());
    submit_all(client, questions_, asked_, all_places(asked_), false,
               [&](std::size_t i, const api::Response& reply) {
                 entries[i] = {{json::string_at(reply.body, "handoff_id")}};
                 has_failed[i] = json::member(reply.body, "state") == "failed";
               });
    Awaiting awaiting(client, how, bill);
    // Item by item, so that a cap leaves all the judges with the same ones.
    for (std::size_t item = 0; item < all_.items.size(); ++item) {
      for (std::size_t i = item; i < asked_.size(); i += all_.items.size())
        awaiting.add(entries[i], asked_[i].fingerprint, has_failed[i]);
    }
    awaiting.finish();
    for (std::size_t i = 0; i < asked_.size(); ++i) {
      read_answer(client, entries[i].front().id, i, true);
      if (i % answers_at_once == 0) client.finish();
    }
    client.finish();
  }

  /// False if some answers are missing.
  [[nodiscard]] bool mention_doubts() const {
    std::set<PackedHash> different;
    for (const gates::Question& question : asked_) different.insert(question.fingerprint);
    if (const auto repeats = std::ssize(all_.items) - std::ssize(different); repeats > 0) {
      notify(fmt::format(
          "{} the question of another. Unless the other items repeat as often, the bounds claim too "
          "much.",
          count_of(repeats, "labelled item") + (repeats == 1 ? " has" : " have")));
    }
    for (const auto& [place, gap] : gaps_) {
      notify(fmt::format("{} has not answered {}, such as {}. {}: {}", all_.classes[place].name,
                         count_of(gap.count, "item"), gap.example, gap.concern.heading,
                         text::replaced(gap.concern.why, "\n", " ")));
    }
    if (std::ranges::any_of(gaps_, [](const auto& gap) { return gap.second.concern.heading == "Failed"; }))
      notify("Once the cause is mended, add --retry-failed to ask the failed ones again.");
    return gaps_.empty();
  }

  [[nodiscard]] const Asked& asked() const { return asked_; }
  [[nodiscard]] const gates::Measurement& all() const { return all_; }

 private:
  struct Gap {
    std::int64_t count = 0;
    std::string example;
    Concern concern;
  };

  /// An answer that was reused is followed to where it was paid for.
  void read_answer(Client& client, const std::string& id, std::size_t place, bool is_own) {
    client.send("get_handoff", {{"handoff_id", id}, {"brief", true}},
                [=, this, &client](api::Response response) {
                  gates::Measurement::Class& judge = all_.classes[place / all_.items.size()];
                  if (!is_own && !response.ok()) return judge.cost.add({}, false);
                  const json::Value view = body_of(std::move(response));
                  if (is_own) take_vote(view, place);
                  const json::Value& provenance = json::member(json::member(view, "result"), "provenance");
                  if (const auto origin = json::optional_string_at(provenance, "carried_from"))
                    return read_answer(client, *origin, place, false);
                  for (const auto* name : {"requested_model", "model"}) {
                    if (const auto model = json::optional_string_at(provenance, name))
                      judge.models.insert(text::ascii_lower(*model));
                  }
                  for (const json::Value& attempt : json::elements(json::member(view, "attempts"))) {
                    const json::Value& cost = json::member(attempt, "cost");
                    if (!cost.is_null() || json::member(attempt, "status") == "valid")
                      judge.cost.add({to_micros(json::member(cost, "usd")), json::integer_at(cost, "tokens")},
                                     !json::member(cost, "usd").is_null());
                  }
                });
  }

  void take_vote(const json::Value& view, std::size_t place) {
    const std::size_t judge = place / all_.items.size();
    const std::size_t item = place % all_.items.size();
    const json::Value& polarity = json::member(json::member(view, "result"), "polarity");
    if (polarity == "positive" || polarity == "negative") {
      all_.items[item].votes[judge] = polarity == "positive";
      if (all_.items[item].label != (polarity == "positive"))
        all_.classes[judge].reasons[item] = objection_in(view);
    } else if (Gap& gap = gaps_[judge]; gap.count++ == 0) {
      gap.example = all_.names[item];
      gap.concern =
          concern_about({.view = view}).value_or(Concern{"No verdict", "policy.positive names none."});
    }
  }

  gates::Questions& questions_;
  gates::Measurement all_;
  /// One for each class.
  std::vector<gates::AsideJudge> judges_;
  /// Every labelled item for the first class, and then for the next.
  Asked asked_;
  /// By class.
  std::map<std::size_t, Gap> gaps_;
};

}  // namespace

Exit measure(const Options& options, const InputOptions& input, const RunOptions& how,
             const MeasureOptions& what) {
  if (how.report) check_report_file(*how.report, {".html"});
  Place place = find_place(options, how.dry_run ? Dispatch::none : Dispatch::awaited);
  place.runtime_options.keeps_to_its_routes = true;
  gates::Questions questions = read_questions(options, input, !place.server);
  if (how.report) check_report_replaces_no_input(*how.report, options, place, input, questions);
  Measuring job(questions, what);
  Bill bill(questions, how.budget);
  const gates::Measurement& all = job.all();
  std::vector<std::string> classes;
  std::ranges::transform(all.classes, std::back_inserter(classes), &gates::Measurement::Class::name);
  check_are_classes(classes, place.runtime_options.config.routes);
  check_judges_differ(classes, place.runtime_options.config.routes);
  bool is_whole = false;
  if (!place.has_store()) job.choose_items(nullptr);
  const auto work = [&](Client& client) {
    bind_labels(client, questions, !how.dry_run);
    job.choose_items(&client);
    if (how.dry_run) return;
    bill.open(client);
    job.ask(client, how, bill);
    is_whole = job.mention_doubts();
    if (options.json) {
      for (const json::Value& line : all.views()) print_json(json::write(line));
      return;
    }
    for (const Sheet& sheet : sheets_of(all, most_named_in_a_terminal)) print_sheet(sheet);
    if (all.target && all.ladder().left < std::ssize(all.items)) {
      for (const std::string& line : text::split(all.panel_text(), '\n')) print_line(line);
      print_line();
    }
    bill.print();
    if (is_whole) print_paragraph(all.advice(), "");
  };
  if (!how.dry_run || place.has_store()) with_client(place, {input.grants}, work);
  if (how.dry_run) return dry_run(options, std::move(place), input, how, questions, job.asked());
  if (how.report) write_report_file(*how.report, [&](std::ostream& file) { file << page_about(all); });
  return is_whole ? Exit::ok : Exit::unfinished;
}

}  // namespace bailiff::cli
