#include "rules/standing/preview.hpp"

#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/ledger/reading.hpp"
#include "rules/standing/findings.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::rules {
namespace {

json::Array views_from(const Dossier& ruling, const Foreseen& after) {
  json::Array views;
  for (const Dossier* next = &ruling; next != nullptr && views.size() < after.docket.cases.size();) {
    Texts texts = *next->texts;
    for (const Dossier* vote : voters_of(*next, after.docket)) {
      if (vote != next) texts.votes.emplace(vote->handoff.id, vote->texts->output);
    }
    json::Object view = view_of(after.with_kin(next->handoff), {}, std::nullopt);
    add_texts(view, texts);
    views.emplace_back(std::move(view));
    const auto& ties = next->handoff.ties;
    next = ties ? after.docket.find(ties->appealed_as.value_or("")) : nullptr;
  }
  return views;
}

}  // namespace

Expected<json::Object> preview_of(Found found, const Submission& submission,
                                  const std::vector<Route>& routes) {
  const auto after = foresee(std::move(found), submission, routes);
  if (!after) return after.error();
  StandingView shown = standing_view(after->item, after->docket);
  json::Object& view = shown.view;
  view["findings"] =
      findings_from(shown.quotes, json::member(read_part(submission.texts->question), "input"), after->item);
  view.insert(
      {{"is_recorded", after->changes_nothing}, {"ignored", after->ignored}, {"consumed_by", json::Array()}});
  const Dossier& own = *after->docket.find(after->handoff_id);
  const bool is_from_a_ledger = json::string_of(view["handoff_id"]).starts_with(ledger_id_prefix);
  if (is_from_a_ledger) view["handoff_id"] = nullptr;
  if (is_from_a_ledger ||
      (own.handoff.result && last_heard(own, after->docket).handoff.key == 0 && own.handoff.key != 0))
    view["views"] = views_from(own, *after);
  return std::move(view);
}

}  // namespace bailiff::rules
