#include "tests/transcripts/commands.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"
#include "rules/evidence/bundle.hpp"

namespace bailiff::test {
namespace {

std::string name_in(const json::Value& view) {
  const std::string gate = at(view, "/task_or_gate");
  return at(view, "/resource_id") + gate.substr(std::min(gate.find('#'), gate.size()));
}

json::Array rungs_in(std::string_view words) {
  json::Array rungs;
  for (const std::string& rung : text::split(words, ',')) {
    const std::vector<std::string> parts = text::split(rung, ':');
    json::Object one{{"seats", json::array_of(text::split(parts.front(), '+'))}};
    if (parts.size() > 1) one["decides"] = json::array_of({parts.back()});
    rungs.emplace_back(std::move(one));
  }
  return rungs;
}

std::string line_for(const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  std::string line = name_in(view) + " " + at(view, result.is_null() ? "/state" : "/result/verdict");
  if (const auto rung = json::optional_integer_at(json::member(result, "output"), "rung")) {
    line += fmt::format(" at rung {}", *rung);
  } else if (const json::Value* votes = json::find(result, "votes")) {
    const std::int64_t positive = json::integer_at(json::member(result, "output"), "positive_votes");
    line += fmt::format(" {}-{}", positive, std::ssize(json::elements(*votes)) - positive);
  } else if (!result.is_null()) {
    line += " by " + at(result, "/provenance/worker_session_id");
    if (at(result, "/provenance/transport") == "carried") line += ", carried";
  } else if (at(view, "/state") == "queued" && json::member(view, "panel").is_null()) {
    line += " for " + at(view, "/target_worker_class");
  }
  for (const json::Value& attempt : json::elements(json::member(view, "attempts"))) {
    if (const auto code = json::optional_string_at(attempt, "code")) line += ", after " + *code;
  }
  for (const json::Value& receipt : json::elements(json::member(view, "receipts")))
    line += ", taken by " + at(receipt, "/consumer");
  for (const std::string& flag : json::strings_of(json::member(view, "flags"))) line += ", flagged " + flag;
  return line + (json::member(view, "pruned_at").is_null() ? "" : ", erased");
}

}  // namespace

struct Commands::Words {
  explicit Words(std::string_view line) {
    for (const std::string& word : text::split(line, ' ')) {
      const auto equals = word.find('=');
      if (equals == std::string::npos) plain.push_back(word);
      if (equals != std::string::npos) options[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }

  [[nodiscard]] json::Value option(const std::string& name, const json::Value& otherwise = nullptr) const {
    const auto given = options.find(name);
    if (given == options.end()) return otherwise;
    const auto number = json::parse(given->second);
    return number ? *number : json::Value(given->second);
  }
  [[nodiscard]] bool has(std::string_view word) const { return std::ranges::count(plain, word) > 0; }

  std::vector<std::string> plain;
  std::map<std::string, std::string> options;
};

json::Value Commands::call(const std::string& operation, json::Object body, const std::string& by) {
  const Caller caller =
      by.empty() ? local_caller() : Caller{.name = by, .scopes = {Scope::admin}, .transport = "http"};
  const api::Response response = stage_.call(operation, std::move(body), caller);
  if (!response.ok()) say(fmt::format("{} refused: {}", operation, at(response.body, "/code")));
  if (const auto ignored = json::strings_of(json::member(response.body, "ignored")); !ignored.empty())
    say("ignored: " + text::joined(ignored, ", "));
  return response.body;
}

json::Value Commands::listed() {
  return json::member(call("list_handoffs", {}), "handoffs");
}

json::Object Commands::about(const std::string& name) {
  const json::Value views = listed();
  for (const json::Value& view : json::elements(views)) {
    if (name_in(view) == name) return {{"handoff_id", json::member(view, "handoff_id")}};
  }
  throw std::runtime_error("there is no handoff " + name);
}

json::Object Commands::lease_of(const std::string& worker) {
  const json::Value& lease = leases_.at(worker);
  return {{"attempt_id", json::member(lease, "attempt_id")},
          {"lease_token", json::member(lease, "lease_token")}};
}

void Commands::submit(const Words& words) {
  json::Object handoff = review().as_object();
  handoff["resource_id"] = words.plain.at(1);
  handoff["target_worker_class"] = words.option("class", "reader");
  handoff["policy"] = {{"max_attempts", words.option("max_attempts", 5)}, {"backoff_ms", 0}};
  handoff["job"].as_object()["independent_gate"] = words.has("independent");
  if (words.options.contains("panel")) {
    handoff.erase("target_worker_class");
    handoff["panel"] = json::Object{{"seats", json::array_of(text::split(words.options.at("panel"), ','))},
                                    {"tie_break", words.option("tie_break")},
                                    {"votes_needed", words.option("votes_needed")}};
  }
  if (words.options.contains("rungs")) {
    handoff.erase("target_worker_class");
    handoff["panel"] = json::Object{{"rungs", rungs_in(words.options.at("rungs"))}};
  }
  if (words.has("item")) handoff["item"] = json::Object{{"source", "book"}, {"aside", words.option("aside")}};
  call("submit", std::move(handoff), "author");
}

bool Commands::take(const Words& words, const std::string& worker) {
  const json::Value reply =
      call("claim", {{"worker_class", words.plain.at(1)}, {"worker_session_id", worker}}, worker);
  const json::Value* lease = json::resolve(reply, "/attempts/0");
  if (lease != nullptr) leases_[worker] = *lease;
  if (lease == nullptr) say(worker + " is given nothing");
  return lease != nullptr;
}

void Commands::answer(const Words& words, const std::string& worker) {
  json::Object body = lease_of(worker);
  body["fingerprint"] = json::member(leases_.at(worker), "fingerprint");
  body["output"] = json::Object{{"verdict", words.plain.at(2)}};
  body["provenance"] = json::Object{{"model", words.option("model")}};
  call("complete", std::move(body), worker);
}

void Commands::export_bundle(const Words& words) {
  bundle_ = call("export", {{"resource_id", words.plain.at(1)}, {"limit", words.option("limit")}});
  std::vector<std::string> names;
  for (const json::Value& view : json::elements(json::member(bundle_, "handoffs")))
    names.push_back(name_in(view));
  say((json::member(bundle_, "is_whole") == true ? "whole: " : "a part: ") + text::joined(names, " "));
}

void Commands::check_bundle(const Words& words) {
  json::Value bundle = bundle_;
  if (const auto edit = words.options.find("set"); edit != words.options.end()) {
    const auto colon = edit->second.find(':');
    bundle.at_pointer(edit->second.substr(0, colon)) = literal(edit->second.substr(colon + 1));
  }
  if (const auto drop = words.options.find("drop"); drop != words.options.end()) {
    json::Array& list = bundle.at_pointer(drop->second.substr(0, drop->second.rfind('/'))).as_array();
    list.erase(&bundle.at_pointer(drop->second));
  }
  if (words.has("rehash")) {
    json::Object head = bundle.as_object();
    head.erase("handoffs");
    head.erase("bundle_hash");
    rules::BundleHasher hasher(head);
    for (const json::Value& item : json::elements(json::member(bundle, "handoffs"))) hasher.add(item);
    bundle.as_object()["bundle_hash"] = hasher.finish(head);
  }
  const auto report = rules::check_bundle(bundle);
  if (!report) return say("check refused: " + std::string(name_of(report.error().code)));
  if (report->at("ok") == true) return say("sound");
  for (const json::Value& fault : json::elements(report->at("faults"))) {
    std::string line =
        json::optional_string_at(fault, "handoff_id").value_or("bundle") + ": " + at(fault, "/detail");
    for (const json::Value& view : json::elements(json::member(bundle_, "handoffs")))
      line = text::replaced(line, at(view, "/handoff_id"), name_in(view));
    say(line);
  }
}

std::string Commands::run(std::string_view line) {
  const Words words(line);
  const std::string& verb = words.plain.at(0);
  const auto by = [&](const std::string& otherwise) {
    return std::string(json::string_of(words.option("by", json::Value(otherwise))));
  };
  const auto call_about = [&](const json::Object& more) {
    json::Object body = about(words.plain.at(1));
    body.insert(more.begin(), more.end());
    call(verb, std::move(body), by("author"));
  };
  const auto fail = [&](const std::string& worker) {
    json::Object body = lease_of(worker);
    body["reason"] = "It broke.";
    call("fail", std::move(body), worker);
  };
  const auto worker = [&] { return by(words.plain.at(1)); };
  const std::map<std::string, std::function<void()>> commands{
      {"submit", [&] { submit(words); }},
      {"take", [&] { take(words, worker()); }},
      {"answer", [&] { answer(words, worker()); }},
      {"vote", [&] { take(words, worker()) ? answer(words, worker()) : void(); }},
      {"fail", [&] { take(words, worker()) ? fail(worker()) : void(); }},
      {"cancel", [&] { call_about({}); }},
      {"retry", [&] { call_about({{"target_worker_class", words.option("class")}}); }},
      {"appeal",
       [&] {
         call_about(
             {{"target_worker_class", words.option("class")}, {"reason", words.option("reason", "Unfair.")}});
       }},
      {"consume", [&] { call_about({{"consumer", words.plain.at(2)}}); }},
      {"why", [&] { say(at(call("get_handoff", about(words.plain.at(1))), "/waiting/reason")); }},
      {"stands",
       [&] {
         say("stands " + at(call("get_standing", {{"resource_id", words.plain.at(1)}}), "/items/0/standing"));
       }},
      {"forget", [&] { call("forget", {{"resource_id", words.plain.at(1)}}); }},
      {"crash", [&] { stage_.crash_and_restart(); }},
      {"export", [&] { export_bundle(words); }},
      {"check", [&] { check_bundle(words); }}};
  commands.at(verb)();
  return std::exchange(said_, {});
}

std::string Commands::changes() {
  const json::Value views = listed();
  for (const json::Value& view : json::elements(views)) {
    const std::string line = line_for(view);
    if (std::exchange(shown_[at(view, "/handoff_id")], line) != line) say(line);
  }
  return std::exchange(said_, {});
}

}  // namespace bailiff::test
