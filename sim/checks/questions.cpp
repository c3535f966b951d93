#include <set>

#include "json/write.hpp"
#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

void check_packet(Findings& findings, const Trail& trail, const json::Value& packet) {
  if (!trail.is_stored() || (at(packet, "/fingerprint") == at(*trail.handoff, "/fingerprint") &&
                             at(packet, "/question") == at(*trail.handoff, "/question")))
    return;
  findings.require(false, "The reviewer of {} was sent another question than the stored one.",
                   title_of(trail));
}

std::string gate_asked_for(const json::Value& request) {
  const json::Value& aside = at(request, "/item/aside");
  if (aside.is_null()) return text_at(request, "/task_or_gate");
  return fmt::format("{}#{}#{}", text_at(request, "/task_or_gate"),
                     aside == "measure" ? "measure" : "spot-check", text_at(request, "/target_worker_class"));
}

void check_submit(const Observations& observed, Findings& findings, const CallRecord& call) {
  const std::string id = text_at(call.reply, "/handoff_id");
  const json::Value& stored = observed.source(id);
  static const std::vector<std::pair<std::string_view, std::string_view>> places{
      {"/job/input", "/question/input"},
      {"/job/rubric", "/question/rubric"},
      {"/return_contract", "/question/return_contract"},
      {"/resource_id", "/resource_id"}};
  const std::string gate = text_at(stored, "/task_or_gate");
  const bool is_of_item = !at(call.request, "/item").is_null();
  findings.require(stored.is_null() || gate_asked_for(call.request) ==
                                           gate.substr(0, is_of_item ? gate.find("#judge-") : gate.size()),
                   "A submit was answered with {}, which is at another gate.", observed.name(id));
  for (const auto& [asked, kept] : places) {
    findings.require(stored.is_null() || at(call.request, asked) == at(stored, kept),
                     "A submit was answered with {}, which has another {}.", observed.name(id),
                     asked.substr(1));
  }
}

}  // namespace

void check_frozen_question(const Observations& observed, Findings& findings) {
  std::set<std::array<std::string, 3>> asked;
  for (const json::Value& handoff : observed.stored.handoffs) {
    const std::string name = text_at(handoff, "/resource_id");
    const std::string fingerprint = text_at(handoff, "/fingerprint");
    findings.require(json::hash(at(handoff, "/question")) == fingerprint,
                     "The question of {} does not have its fingerprint.", name);
    findings.require(at(handoff, "/semantic") != true ||
                         asked.insert({name, text_at(handoff, "/task_or_gate"), fingerprint}).second,
                     "One question about {} is stored twice at one gate.", name);
  }
  for (const CallRecord& call : observed.history.calls) {
    for (const json::Value* view : views_in(call)) {
      const json::Value& stored = observed.source(text_at(*view, "/handoff_id"));
      findings.require(stored.is_null() || at(*view, "/fingerprint") == at(stored, "/fingerprint"),
                       "The reply to a {} gave {} another fingerprint.", call.operation,
                       text_at(stored, "/resource_id"));
    }
  }
  for (const CallRecord* call : observed.acknowledged("submit")) check_submit(observed, findings, *call);
  for (const auto& [id, trail] : observed.trails()) {
    if (trail.packet != nullptr) check_packet(findings, trail, *trail.packet);
    for (const ReviewRecord* review : trail.reviews) check_packet(findings, trail, review->packet);
  }
}

}  // namespace bailiff::sim
