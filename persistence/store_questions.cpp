// What the store has on one question, and on one item.

#include <algorithm>

#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"
#include "rules/standing/items.hpp"
#include "rules/standing/judges.hpp"
#include "rules/standing/standing.hpp"
#include "state/working_set.hpp"

namespace bailiff {
namespace {

using state::Of;

bool is_on(const Handoff& handoff, const Hash& fingerprint) {
  return handoff.fingerprint == fingerprint || std::ranges::count(handoff.filing.aliases, fingerprint) > 0;
}

bool may_read(const Limits& limits, const auto& subject) {
  return rules::reaches(limits, subject.resource_id, subject.askers);
}

std::string text_hash_in(const JournalEntry& entry) {
  return json::string_at(entry.facts, "text");
}

/// The handoff from which this one's verdict was carried. Damage is reported by whoever reads the two.
std::optional<Handoff> origin_of(Store& store, std::string_view id) {
  std::optional<Handoff> origin;
  damage_in([&] {
    const auto key = store.find(id);
    const Handoff own = key ? store.handoff(*key) : Handoff();
    const auto from = own.result ? own.attempts.back().provenance.carried_from : std::nullopt;
    if (const auto its_key = from ? store.find(*from) : std::nullopt) origin = store.handoff(*its_key);
  });
  return origin;
}

/// Its handoff's, unless a spot check has rejected in that one's place.
std::string standing_id_of(Store& store, const Item& item, const Limits& limits) {
  std::string id = item.handoff_id;
  damage_in([&] {
    const json::Value shown = rules::standing_view(item, store.docket_of(item, limits)).view;
    id = json::optional_string_at(shown, "handoff_id").value_or(id);
  });
  return id;
}

}  // namespace

void Store::add_case(Docket& docket, const Handoff& handoff, const Limits& limits) {
  if (docket.find(handoff.id) != nullptr) return;
  Handoff loaded = with_kin(handoff);
  const auto kin = loaded.kin;
  docket.cases.push_back({std::move(loaded), texts(handoff.key, Parts::all_but_question)});
  if (!kin) return;
  for (const Handoff& one : *kin) {
    if (may_read(limits, one)) add_case(docket, one, limits);
  }
}

// A damaged one stops the read, as it may be a reject.
Docket Store::docket(const Handoff& about, const Limits& limits, bool has_shown_question) {
  const std::vector<state::Place> places =
      set().all_keys(state::term_for(Of::fingerprint, about.fingerprint));
  if (places.size() > 1) set().fetch_records(places);
  Docket found{.askings = std::ssize(places)};
  std::set<std::string, std::less<>> gates{std::string(about.base_gate())};
  std::set<std::string, std::less<>> own_gates;
  bool lacks_some = false;
  const auto add = [&](const Handoff& one, bool is_own) {
    const bool is_readable = may_read(limits, one) || (is_own && has_shown_question);
    if (is_readable) add_case(found, one, is_own && has_shown_question ? Limits() : limits);
    lacks_some = lacks_some || (!is_own && (!is_readable || one.pruned));
  };
  for (const state::Place place : places) {
    const auto one = set().get<Handoff>(place);
    if (!one->semantic || !is_on(*one, about.fingerprint)) continue;
    const bool is_own = one->resource_id == about.resource_id && one->fingerprint == about.fingerprint;
    add(*one, is_own);
    if ((about.aside() ? one->aside() == about.aside() : rules::is_ruling(*one)) &&
        one->base_gate() == about.base_gate())
      (is_own ? own_gates : gates).insert(one->gate);
  }
  for (const std::string& gate : gates) {
    if (own_gates.contains(gate)) continue;
    const auto copy = set().named(Of::handoff_id, rules::derived_id({.resource_id = about.resource_id,
                                                                     .gate = gate,
                                                                     .fingerprint = about.fingerprint}));
    if (copy) add(std::get<Handoff>(*copy), true);
  }
  if (lacks_some) add_copies(found, about, limits);
  return found;
}

// A copy serves where the first asking is out of the caller's reach, or has been erased.
void Store::add_copies(Docket& docket, const Handoff& about, const Limits& limits) {
  constexpr std::size_t enough = 16;
  const std::size_t known = docket.cases.size();
  state::Probe probe{state::term_for(Of::copies, about.fingerprint), {.limit = enough}};
  for (bool has_more = true; has_more && docket.cases.size() < known + enough;) {
    const auto keys = set().keys({&probe, 1}).front();
    has_more = std::ssize(keys) == probe.stretch.limit;
    set().fetch_records(keys);
    for (const HandoffKey key : keys) {
      const auto copy = set().get<Handoff>(probe.stretch.after = key);
      if (copy->fingerprint == about.fingerprint && copy->result && may_read(limits, *copy))
        add_case(docket, *copy, limits);
    }
  }
}

void Store::add_copies_to_related(Dossier& dossier) {
  const state::Probe probe{state::term_for(Of::copies, dossier.handoff.fingerprint),
                           {.limit = most_relatives + 1}};
  const auto keys = set().keys({&probe, 1}).front();
  for (const HandoffKey key : keys) {
    if (key == dossier.handoff.key || dossier.related.size() == most_relatives) continue;
    damage_in([&] {
      const auto copy = set().get<Handoff>(key);
      if (copy->fingerprint == dossier.handoff.fingerprint)
        dossier.related.push_back({copy->id, copy->gate, copy->state});
    });
  }
}

Docket Store::docket_of(const Item& item, const Limits& limits) {
  const auto key = find(item.handoff_id);
  const auto standing = key ? set().get<Handoff>(*key) : nullptr;
  if (!standing || !may_read(limits, *standing)) return {};
  Docket found = docket(*standing, limits, false);
  add_case(found, *standing, limits);
  return found;
}

Item Store::item(std::int64_t key) {
  return *set().get<Item>(key);
}

Listed Store::list_items(const ItemFilter& filter) {
  return state::list(set(), filter);
}

Namesakes Store::namesakes(std::string_view name, std::optional<std::string_view> gate,
                           const Limits& limits) {
  const std::vector<state::Place> places = set().all_keys(state::term_for(Of::item_name, name));
  if (places.size() > 1) set().fetch_records(places);
  Namesakes found{.count = std::ssize(places)};
  for (const state::Place place : places) {
    const auto one = state::WorkingSet::as<Item>(set().at(place));
    if ((one->resource_id == name || std::ranges::count(one->old_names, name) > 0) &&
        one->gate == gate.value_or(one->gate) && may_read(limits, *one))
      found.items.push_back(*one);
  }
  return found;
}

void Store::look_up_question(const Lookup& lookup, Found& found) {
  const Submission& submission = *lookup.submission;
  const Handoff& wanted = submission.handoff;
  if (submission.item) {
    set().fetch_terms(std::array{state::term_for(Of::fingerprint, wanted.fingerprint),
                                 state::term_for(Of::item_name, wanted.resource_id)});
  }
  found.docket = docket(wanted, lookup.limits, !lookup.handoff.empty());
  if (!submission.records_its_item()) return;
  found.namesakes = namesakes(wanted.resource_id, wanted.gate, lookup.limits);
  if (const auto& formerly = submission.item->formerly) {
    for (Item& other : namesakes(*formerly, wanted.gate, lookup.limits).items) {
      if (std::ranges::count(found.namesakes.items, other.key, &Item::key) == 0)
        found.namesakes.items.push_back(std::move(other));
    }
  }
  const Item* item = rules::item_continued(found.namesakes, submission);
  if (item != nullptr && found.docket.find(item->handoff_id) == nullptr)
    found.earlier = docket_of(*item, lookup.limits);
  const auto is_at_its_gate = [&](const Dossier& one) {
    return one.handoff.base_gate() == wanted.gate && !one.handoff.aside();
  };
  if (submission.item->source.empty() || std::ranges::any_of(found.docket.cases, is_at_its_gate)) return;
  std::vector<std::string> names = item != nullptr ? item->old_names : std::vector<std::string>();
  if (item != nullptr && item->resource_id != wanted.resource_id) names.push_back(item->resource_id);
  names.push_back(wanted.resource_id);
  for (const std::string& name : names) {
    const auto record = set().named(Of::fingerprint, rules::erased_mark(wanted.gate, name));
    const Handoff* marked = record ? &std::get<Handoff>(*record) : nullptr;
    if (marked != nullptr && may_read(lookup.limits, *marked) &&
        (item == nullptr || item->handoff_id == marked->id))
      found.erased_reject = {*marked, std::make_shared<const Texts>()};
  }
}

bool Lineage::has(const Handoff& handoff) const {
  const auto is_in = [&](const std::set<std::pair<std::string, Hash>>& asked) {
    return asked.contains({handoff.resource_id, handoff.fingerprint}) ||
           std::ranges::any_of(handoff.filing.aliases, [&](const Hash& alias) {
             return asked.contains({handoff.resource_id, alias});
           });
  };
  return std::ranges::count(names, handoff.resource_id) > 0 && (is_in(own) || !is_in(of_others));
}

Lineage Store::lineage(const std::string& name, const Limits& limits) {
  Lineage found{{name}};
  std::set<std::int64_t> taken;
  const auto take = [&](const Item& item, const std::vector<JournalEntry>& entries) {
    taken.insert(item.key);
    if (!item.is_gone) found.standing.insert(standing_id_of(*this, item, limits));
    for (const JournalEntry& entry : entries) {
      const std::string called = json::string_at(entry.facts, "resource_id");
      if (called.starts_with(limits.resource_prefix) && std::ranges::count(found.names, called) == 0)
        found.names.push_back(called);
      const bool is_new = found.own.emplace(called, json::string_at(entry.facts, "fingerprint")).second;
      const bool is_renamed = &entry != &entries.front() && is_new &&
                              (&entry - 1)->facts.at("fingerprint") == entry.facts.at("fingerprint");
      found.changed.try_emplace(json::string_at(entry.facts, "handoff_id"),
                                is_renamed ? json::Array() : json::member(entry.facts, "changed"));
      found.texts.insert(text_hash_in(entry));
      if (!is_new) continue;
      // A name that it had before items were recorded is known only by a verdict that was carried from it.
      const auto origin = origin_of(*this, json::string_at(entry.facts, "handoff_id"));
      if (origin && may_read(limits, *origin) && std::ranges::count(found.names, origin->resource_id) == 0 &&
          !origin->filing.aliases.empty() && namesakes(origin->resource_id, {}, {}).items.empty())
        found.names.push_back(origin->resource_id);
    }
  };
  // Those that have the name now; or else those that had it last, or ever.
  const std::vector<Item> known = namesakes(name, {}, limits).items;
  const auto nearness = [&](const Item& item) { return item.resource_id != name ? 0 : item.is_gone ? 1 : 2; };
  int nearest = 0;
  for (const Item& item : known) nearest = std::max(nearest, nearness(item));
  std::set<std::string> gates;
  for (const Item& item : known) {
    if (nearness(item) != nearest) continue;
    take(item, journal_of({SubjectKind::item, item.key}));
    gates.insert(item.gate);
  }
  for (std::size_t i = 0; i < found.names.size(); ++i) {
    for (const Item& other : namesakes(found.names[i], {}, limits).items) {
      if (!taken.insert(other.key).second) continue;
      const auto entries = journal_of({SubjectKind::item, other.key});
      const auto has_its_text = [&](const JournalEntry& entry) {
        return found.texts.contains(text_hash_in(entry));
      };
      // A gate that has not been run since a rename still knows it by the old name.
      if (!gates.contains(other.gate) && std::ranges::any_of(entries, has_its_text)) {
        take(other, entries);
        continue;
      }
      for (const JournalEntry& entry : entries)
        found.of_others.emplace(json::string_at(entry.facts, "resource_id"),
                                json::string_at(entry.facts, "fingerprint"));
    }
  }
  return found;
}

}  // namespace bailiff
