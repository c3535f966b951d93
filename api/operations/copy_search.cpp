#include "api/operations/copy_search.hpp"

#include "messages/codecs.hpp"
#include "persistence/store.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t texts_per_step = 32;

struct Step {
  std::vector<std::pair<CopyPlace, std::string>> texts;
  std::optional<SubjectKey> next;
};

Step read_checkpoints(Store& store, std::int64_t after) {
  Step step{.next = SubjectKey{SubjectKind::event, 0}};
  for (const Session& session : store.sessions(after, texts_per_step)) {
    step.next = {SubjectKind::session, session.key};
    step.texts.emplace_back(CopyPlace{*step.next, session.id}, store.state_of(session));
  }
  return step;
}

Step read_payloads(Store& store, std::int64_t after, const std::set<std::string>& names) {
  const Listed listed = store.list_events({.after = after, .limit = texts_per_step, .with_payload = true});
  Step step;
  if (listed.resume_after) step.next = {SubjectKind::event, *listed.resume_after};
  for (const std::int64_t key : listed.keys) {
    // Those about the resource itself are erased whatever they hold.
    if (const Event event = store.event(key); !names.contains(event.resource_id.value_or("")))
      step.texts.emplace_back(CopyPlace{{SubjectKind::event, key}, event.id}, store.payload(key));
  }
  return step;
}

struct Search {
  Exchange exchange;
  std::set<std::string> names;
  std::shared_ptr<const rules::Copies> copies;
  std::function<void(CopiesFound)> then;
  CopiesFound found;
};

void search_after(const std::shared_ptr<Search>& search, SubjectKey last) {
  const auto read = [last, names = search->names](Store& store) {
    return last.kind == SubjectKind::session ? read_checkpoints(store, last.key)
                                             : read_payloads(store, last.key, names);
  };
  search->exchange.read(read, [search](const Step& step) {
    for (const auto& [place, text] : step.texts) {
      json::Value document = read_part(text);
      std::set<Hash> hashes = search->copies->erase_in(document);
      if (!hashes.empty()) search->found.places.push_back(place);
      search->found.hashes.merge(hashes);
    }
    step.next ? search_after(search, *step.next) : search->then(std::move(search->found));
  });
}

}  // namespace

void find_copies(const Exchange& exchange, const std::set<std::string>& names,
                 std::shared_ptr<const rules::Copies> copies, std::function<void(CopiesFound)> then) {
  if (copies->is_empty()) return then({});
  search_after(std::make_shared<Search>(Search{exchange, names, std::move(copies), std::move(then)}),
               {SubjectKind::session, 0});
}

}  // namespace bailiff::api
