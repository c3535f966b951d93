#include "state/lists.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "rules/authority/authority.hpp"
#include "rules/routing/ready_line.hpp"
#include "state/working_set.hpp"

namespace bailiff::state {
namespace {

using Keys = std::vector<std::int64_t>;

struct List {
  /// Each has all the keys that the filter lets through. With none, every key up to `last` is tried.
  std::vector<Term> ways;
  std::int64_t last = 0;
  /// The place of the record for each key.
  std::function<std::vector<Place>(const Keys&)> places;
  std::function<bool(std::int64_t key, const Record&)> lets_through;
  /// The other record that `lets_through` will read for this one, if any.
  std::function<std::optional<Place>(const Record&)> leads_to;
};

/// By the way that leads furthest.
Keys next_keys(WorkingSet& set, const List& list, Stretch stretch) {
  const std::int64_t sign = stretch.backwards ? -1 : 1;
  if (list.ways.empty()) {
    Keys keys;
    std::int64_t key = std::min(stretch.after, list.last + 1) + sign;
    for (; key >= 1 && key <= list.last && std::ssize(keys) < stretch.limit; key += sign) keys.push_back(key);
    return keys;
  }
  std::vector<Probe> probes;
  probes.reserve(list.ways.size());
  for (const Term way : list.ways) probes.push_back({way, stretch});
  return std::ranges::max(set.keys(probes), {}, [&](const Keys& keys) {
    return std::pair(-std::ssize(keys), keys.empty() ? 0 : sign * keys.back());
  });
}

/// Brings into memory all that is about to be examined, and returns how many other records that takes.
std::int64_t fetch(WorkingSet& set, const List& list, const std::vector<Place>& places) {
  set.fetch_records(places);
  if (!list.leads_to) return 0;
  std::vector<Place> others;
  for (const Place place : places) {
    damage_in([&] {
      if (const auto other = list.leads_to(*set.at(place))) others.push_back(*other);
    });
  }
  set.fetch_records(others);
  return std::ssize(others);
}

Listed read_page(WorkingSet& set, const List& list, Stretch stretch) {
  Listed page;
  const std::int64_t wanted = stretch.limit;
  if (stretch.backwards && stretch.after == 0) stretch.after = INT64_MAX;
  stretch.limit = std::clamp<std::int64_t>(wanted, 1, rows_in_a_read);
  for (std::int64_t room = most_records_examined; room > 0;) {
    const Keys keys = next_keys(set, list, stretch);
    const std::vector<Place> places = list.places(keys);
    room -= fetch(set, list, places);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      bool is_listed = true;
      damage_in([&] {
        const SharedRecord record = set.find(places[i]);
        is_listed = record && list.lets_through(keys[i], *record);
      });
      if (is_listed) page.keys.push_back(keys[i]);
      if (std::ssize(page.keys) == wanted) return {std::move(page.keys), keys[i]};
    }
    if (std::ssize(keys) < stretch.limit) return page;
    room -= stretch.limit;
    stretch = {keys.back(), std::min({4 * stretch.limit, rows_in_a_read, room}), stretch.backwards};
  }
  page.resume_after = stretch.after;
  return page;
}

/// For the numbers of effects, or of deliveries. The place of one that has none is 0.
std::vector<Place> sources_of(WorkingSet& set, Of of, const Keys& numbers) {
  std::vector<Probe> probes;
  for (const std::int64_t number : numbers) probes.push_back({term_for(of, number), {.limit = 1}});
  std::vector<Place> places;
  for (const Keys& found : set.keys(probes)) places.push_back(found.empty() ? 0 : found.front());
  return places;
}

template <class T>
bool is_or_any(const std::optional<T>& wanted, const auto& value) {
  return !wanted || value == *wanted;
}

bool is_in_sight(const Handoff& handoff, const std::optional<std::string>& session_id, const Limits& limits) {
  const auto any_session = [&](const auto& test) {
    return std::ranges::any_of(handoff.askers, test, &Asker::session_id);
  };
  return handoff.resource_id.starts_with(limits.resource_prefix) &&
         any_session([&](const std::string& id) { return is_or_any(session_id, id); }) &&
         any_session([&](const std::string& id) { return id.starts_with(limits.session_prefix); });
}

bool is_in_sight(const Event& event, const std::optional<std::string>& session_id, const Limits& limits) {
  return is_or_any(session_id, event.session_id) &&
         event.resource_id.value_or("").starts_with(limits.resource_prefix) &&
         event.session_id.value_or("").starts_with(limits.session_prefix);
}

/// Calls `visit` with a handoff or an event, and its receipt that has this number, if it has one.
void with_effect(const Record& record, std::int64_t number, const auto& visit) {
  std::visit(
      [&](const auto& source) {
        if constexpr (requires { source.receipts; }) {
          for (const Receipt& receipt : source.receipts) {
            const auto open = source.filing.effects.find(receipt.consumer);
            if (open != source.filing.effects.end() && open->second == number) visit(source, receipt);
          }
        }
      },
      record);
}

}  // namespace

Listed list(WorkingSet& set, const HandoffFilter& filter) {
  List list{.last = set.last_key<Handoff>(), .places = std::identity()};
  if (filter.resource_id) list.ways.push_back(term_for(Of::resource, *filter.resource_id));
  if (filter.state || filter.transport)
    list.ways.push_back(term_for(Of::state, name_of(filter.state.value_or(State::leased))));
  if (filter.source_session_id) list.ways.push_back(term_for(Of::asked_in, *filter.source_session_id));
  if (filter.gate) list.ways.push_back(term_for(Of::gate, *filter.gate));
  if (filter.only_with_context) list.ways.push_back(term_for(Of::with_context));
  list.lets_through = [&](std::int64_t /*key*/, const Record& record) {
    const auto& handoff = std::get<Handoff>(record);
    const Attempt* active = handoff.active_attempt();
    return is_or_any(filter.state, handoff.state) && is_or_any(filter.gate, handoff.gate) &&
           is_or_any(filter.resource_id, handoff.resource_id) &&
           handoff.resource_id.starts_with(filter.resource_prefix) &&
           filter.name_part.is_in(handoff.resource_id) &&
           is_in_sight(handoff, filter.source_session_id, filter.limits) &&
           (!filter.transport || (active != nullptr && active->provenance.transport == *filter.transport)) &&
           (!filter.unconsumed_by ||
            std::ranges::count(handoff.receipts, *filter.unconsumed_by, &Receipt::consumer) == 0) &&
           !(filter.without_seats && handoff.is_seat()) && !(filter.without_asides && handoff.aside()) &&
           !(filter.without_pruned && handoff.pruned) && (!filter.only_with_context || handoff.has_context);
  };
  return read_page(set, list, {filter.after, filter.limit, filter.newest_first});
}

Listed list(WorkingSet& set, const EventFilter& filter) {
  List list{.last = set.last_key<Event>()};
  if (filter.type) list.ways.push_back(term_for(Of::event_type, *filter.type));
  if (filter.session_id) list.ways.push_back(term_for(Of::events_in, *filter.session_id));
  list.places = [](Keys keys) {
    for (std::int64_t& key : keys) key = place_of<Event>(key);
    return keys;
  };
  const auto is_wanted = [&](const Event& event) {
    return is_or_any(filter.type, event.type) && !(filter.with_payload && (event.handoff || event.pruned_at));
  };
  // A result belongs to every session that asked for it.
  list.leads_to = [&](const Record& record) {
    const auto& event = std::get<Event>(record);
    const bool asks_for_session = filter.session_id || !filter.limits.session_prefix.empty();
    return asks_for_session && is_wanted(event) && !is_in_sight(event, filter.session_id, filter.limits)
               ? event.handoff
               : std::nullopt;
  };
  list.lets_through = [&](std::int64_t /*key*/, const Record& record) {
    if (const auto handoff = list.leads_to(record))
      return is_in_sight(*set.get<Handoff>(*handoff), filter.session_id, filter.limits);
    const auto& event = std::get<Event>(record);
    return is_wanted(event) && is_in_sight(event, filter.session_id, filter.limits);
  };
  return read_page(set, list, {filter.after, filter.limit});
}

Listed list(WorkingSet& set, const ItemFilter& filter) {
  List list{.last = set.last_key<Item>()};
  // The way by a name leads to places, and the others to keys.
  const Place first = filter.resource_id ? 0 : place_of<Item>(0);
  if (filter.resource_id || filter.gate)
    list.ways = {filter.resource_id ? term_for(Of::item_name, *filter.resource_id)
                                    : term_for(Of::items_at, *filter.gate)};
  list.places = [first](Keys keys) {
    for (std::int64_t& key : keys) key += first;
    return keys;
  };
  list.lets_through = [&](std::int64_t /*key*/, const Record& record) {
    const auto& item = std::get<Item>(record);
    return is_or_any(filter.gate, item.gate) && is_or_any(filter.resource_id, item.resource_id) &&
           (filter.with_gone || !item.is_gone) &&
           rules::reaches(filter.limits, item.resource_id, item.askers);
  };
  Listed page = read_page(set, list, {place_of<Item>(filter.after) - first, filter.limit});
  for (std::int64_t& key : page.keys) key %= places_of_a_kind;
  if (page.resume_after) *page.resume_after %= places_of_a_kind;
  return page;
}

Listed list(WorkingSet& set, const EffectFilter& filter) {
  List list{{term_for(filter.effect == Effect::in_doubt ? Of::effects_in_doubt : Of::open_effects)}};
  if (filter.session_id) list.ways.push_back(term_for(Of::effects_in, *filter.session_id));
  list.places = [&](const Keys& numbers) { return sources_of(set, Of::effect, numbers); };
  list.lets_through = [&](std::int64_t number, const Record& record) {
    bool is_listed = false;
    with_effect(record, number, [&](const auto& source, const Receipt& receipt) {
      is_listed =
          is_or_any(filter.effect, receipt.effect == Effect::calling ? Effect::pending : receipt.effect) &&
          is_or_any(filter.consumer, receipt.consumer) &&
          is_in_sight(source, filter.session_id, filter.limits);
    });
    return is_listed;
  };
  return read_page(set, list, {filter.after, filter.limit});
}

Listed line(WorkingSet& set, std::int64_t after, std::int64_t limit) {
  Listed page{set.keys(std::array{Probe{term_for(Of::line), {after, limit}}}).front()};
  if (std::ssize(page.keys) == limit) page.resume_after = page.keys.back();
  for (std::int64_t& key : page.keys) key %= rules::places_in_a_band;
  set.fetch_records(page.keys);
  return page;
}

OpenEffect open_effect(WorkingSet& set, std::int64_t number) {
  std::optional<OpenEffect> found;
  const Place place = sources_of(set, Of::effect, {number}).front();
  with_effect(*set.at(place), number, [&](const auto& source, const Receipt& receipt) {
    found = {receipt, subject_at(place).kind, source.id, 1, source.resource_id};
    if constexpr (requires { source.gate; }) {
      found->gate = source.gate;
      found->is_pruned = source.pruned.has_value();
    } else {
      found->is_pruned = source.pruned_at.has_value();
    }
  });
  if (!found) throw StoreError(StoreFault::damaged, fmt::format("receipt number {} is missing", number));
  return std::move(*found);
}

std::vector<Delivery> deliveries(WorkingSet& set, std::string_view consumer, std::int64_t after,
                                 std::int64_t limit) {
  const Probe probe{term_for(Of::deliveries_to, consumer), {after, std::min<std::int64_t>(limit, INT32_MAX)}};
  const Keys numbers = set.keys({&probe, 1}).front();
  std::vector<Delivery> due;
  for (const Place place : sources_of(set, Of::delivery, numbers))
    due.push_back({numbers[due.size()], subject_at(place)});
  return due;
}

}  // namespace bailiff::state
