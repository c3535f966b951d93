#include "sim/clone.hpp"

#include "json/write.hpp"
#include "sim/cast/conduct.hpp"
#include "sim/cast/player.hpp"

namespace bailiff::sim {
namespace {

/// An item that has a verdict to put in the ledger.
struct Judged {
  const HandoffPlan* plan;
  /// Where it stands in the first store.
  json::Value preview;
};

/// What a ledger has on one question.
struct Page {
  std::map<Hash, json::Value> entries;
  bool is_signed = true;
  /// Some item with that question stands rejected.
  bool rejects = false;
  /// An appeal that overturned a reject may then have lost its output, or be against one that has.
  bool has_erased = false;
};

/// By fingerprint.
using Pages = std::map<std::string, Page>;

json::Value preview_of(const Ask& ask, const HandoffPlan& plan, const std::string& fingerprint) {
  json::Object model = question_for(plan);
  const json::Object item{
      {"resource_id", plan.name}, {"fingerprint", fingerprint}, {"item", model.at("item")}};
  for (const auto* part : {"item", "handoff_id"}) model.stable_erase(part);
  return at(
      ask("preview_standing", {{"handoff", model}, {"items", json::Array{item}}, {"with_entries", true}}),
      "/items/0");
}

std::vector<Judged> judged_in(Stage& origin, const Survey& stored) {
  std::vector<Judged> judged;
  for (const json::Value& item : stored.items) {
    const HandoffPlan& plan = origin.world.scenario.plan_of(text_at(item, "/resource_id"));
    if (!plan.text) continue;
    json::Value preview = preview_of(origin.asker(), plan, text_at(item, "/fingerprint"));
    if (!list_at(preview, "/entries").empty()) judged.push_back({&plan, std::move(preview)});
  }
  return judged;
}

Pages ledger_of(const std::vector<Judged>& judged, const Survey& stored, Dice& dice) {
  Pages pages;
  for (const Judged& one : judged) {
    Page& page = pages[text_at(one.preview, "/fingerprint")];
    for (const json::Value& entry : list_at(one.preview, "/entries"))
      page.entries.emplace(json::hash(entry), entry);
    page.rejects = page.rejects || at(one.preview, "/standing") == "reject";
  }
  for (const json::Value& handoff : stored.handoffs) {
    if (!at(handoff, "/pruned_at").is_null()) pages[text_at(handoff, "/fingerprint")].has_erased = true;
  }
  for (auto& [fingerprint, page] : pages) page.is_signed = !dice.one_in(4);
  return pages;
}

/// One server with an empty store, and nobody to judge.
Scenario clone_of(const Scenario& origin) {
  Scenario clone{.seed = origin.seed,
                 .handoffs = origin.handoffs,
                 .network = origin.network,
                 .disk = origin.disk,
                 .faults_end = origin.faults_end,
                 .patience = origin.patience};
  std::ranges::copy_if(origin.faults, std::back_inserter(clone.faults),
                       [](const Fault& fault) { return !describe(fault.kind).needs_cluster(); });
  return clone;
}

/// Submits each item at the time at which it first was, with the entries on its question.
class Cloner final : public Player {
 public:
  Cloner(Stage& stage, const std::vector<Judged>& judged, const Pages& pages)
      : Player(stage.world, stage.network, {pipeline_name, "local"}), judged_(judged), pages_(pages) {}

 private:
  void begin() override {
    for (const Judged& one : judged_) {
      json::Object question = question_for(*one.plan);
      json::Array& given = question.at("item").as_object()["ledger"].emplace_array();
      const Page& page = pages_.at(text_at(one.preview, "/fingerprint"));
      for (const auto& [name, entry] : page.entries)
        given.emplace_back(json::Object{{"name", name}, {"entry", entry}, {"may_pass", page.is_signed}});
      after(one.plan->times.at,
            [this, question] { insist("submit", question, [this](const CallRecord&) { ++answered_; }); });
    }
  }

  [[nodiscard]] bool has_work_in_hand() const override { return answered_ < judged_.size(); }

  const std::vector<Judged>& judged_;
  const Pages& pages_;
  std::size_t answered_ = 0;
};

/// The answers of an entry, whatever flags they have gained.
json::Array answers_of(const json::Value& entry) {
  json::Array answers;
  for (const json::Value& answer : list_at(entry, "/answers"))
    answers.emplace_back(json::Array{at(answer, "/output"), at(answer, "/provenance/worker_session_id")});
  return answers;
}

void check_item(const Judged& first, const json::Value& again, const Page& page, Findings& findings) {
  const std::string was = text_at(first.preview, "/standing");
  const std::string is = text_at(again, "/standing");
  const std::string& name = first.plan->name;
  findings.require(page.is_signed || (is != "pass" && is != "flagged"),
                   "In a fresh clone, {} passes by an unsigned entry.", name);
  const bool may_be_stricter =
      !page.is_signed || (page.has_erased && is != "pass") || (page.rejects && is == "reject");
  findings.require(is == was || (may_be_stricter && was != "reject"),
                   "{} stands as {}, and in a fresh clone as {}.", name, was, is);
  for (const json::Value& entry : list_at(again, "/entries")) {
    const auto is_the_same = [&](const auto& known) { return answers_of(known.second) == answers_of(entry); };
    findings.require(std::ranges::any_of(page.entries, is_the_same),
                     "A fresh clone would add a verdict on {} to the ledger.", name);
  }
}

}  // namespace

void check_clone(Stage& origin, const Survey& stored, Findings& findings) {
  const std::vector<Judged> judged = judged_in(origin, stored);
  if (judged.empty()) return;
  const Pages pages = ledger_of(judged, stored, origin.world.dice);

  const Scenario scenario = clone_of(origin.world.scenario);
  Stage clone(scenario, [](const Fault&) { return false; });
  Cloner cloner(clone, judged, pages);
  cloner.start_at(0ms);
  while (cloner.is_busy() && clone.world.now() < origin.world.now() + scenario.patience)
    clone.run_until(clone.world.now() + 10s);
  const Survey cloned = clone.survey();

  for (const std::string& mishap : clone.world.mishaps)
    findings.require(false, "In a fresh clone: {}", mishap);
  findings.require(at(cloned.audit, "/ok") == true, "`check` finds a fresh clone damaged: {}.",
                   text_at(cloned.audit, "/faults/0/detail"));
  for (const Judged& one : judged) {
    const std::string fingerprint = text_at(one.preview, "/fingerprint");
    check_item(one, preview_of(clone.asker(), *one.plan, fingerprint), pages.at(fingerprint), findings);
  }
  origin.world.tally.cases["cloned_from_a_ledger"] += std::ssize(judged);
  origin.trace(clone.trace());
}

}  // namespace bailiff::sim
