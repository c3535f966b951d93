#pragma once

#include <deque>
#include <map>
#include <set>

#include "sim/plan/scenario.hpp"
#include "sim/record/archive.hpp"
#include "sim/record/history.hpp"
#include "sim/world/agenda.hpp"

namespace bailiff::sim {

BOOST_DEFINE_ENUM_CLASS(Tone, plain, good, bad, fault)

/// Something for the story. No checker reads these.
struct Note {
  Millis at{};
  /// The server, a client, a route or a consumer.
  std::string who;
  /// The id of a handoff, an attempt, a receipt or an event, or a handoff's name. Empty for none.
  std::string about;
  std::string text;
  Tone tone = Tone::plain;
  /// For what goes on for a while.
  std::optional<Millis> until;
  /// In place of a text: the journal has been committed up to here.
  std::int64_t journal_sequence = 0;
};

using Counts = std::map<std::string, std::int64_t, std::less<>>;

/// How often each thing happened.
struct Tally {
  Counts faults;
  /// The faults that struck at each point.
  Counts points;
  /// The hard cases that came of them.
  Counts cases;

  void add(const Tally& other);
};

struct Conduct;

/// What a server's clock says when a story starts.
inline constexpr WallTime first_day = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

/// What all the parts of one simulation share.
class World {
 public:
  explicit World(const Scenario& given);

  [[nodiscard]] Millis now() const { return agenda.now(); }

  /// Offers a chance to the faults of one kind, and returns the one that takes it. A fault with a target
  /// needs that to be one of the two names.
  const Fault* strikes(FaultKind kind, std::string_view name = {}, std::string_view other_name = {});

  /// The same, for the faults that wait at a point.
  const Fault* strikes_at(std::string_view point);

  /// For a timed fault that has found something to strike.
  void count(const Fault& fault);

  /// The places in the scenario of the faults that have not struck.
  [[nodiscard]] std::vector<std::size_t> idle_faults() const;

  [[nodiscard]] bool is_stormy() const { return now() >= 0ms && now() <= storm_ends; }

  /// The story has ended, and what was stored is being read back.
  [[nodiscard]] bool is_over() const { return storm_ends == Millis::min(); }

  /// The set-up takes no time, so that it is over before the story starts.
  Millis delay(Span span) { return now() < 0ms ? 0ms : dice.within(span); }

  Note& note(std::string who, std::string about, std::string text, Tone tone = Tone::plain);
  /// The journal has been committed up to here.
  void note_commits(std::int64_t sequence);

  const Scenario& scenario;
  Dice dice;
  Agenda agenda;
  History history;
  Archive archive;
  std::deque<Note> notes;
  Tally tally;
  /// The receipts whose effects have been carried out.
  std::set<std::string> applied;
  /// By route, from when its provider has the bible in its cache.
  std::map<std::string, Millis> cached_from;
  std::int64_t uploads_made = 0;
  Millis storm_ends;
  /// What the server did that it never should, such as breaking an invariant of its own.
  std::vector<std::string> mishaps;
  /// What a server did after its time.
  std::vector<std::string> usurpations;
  /// Has a service answer over the network, whatever becomes of the process that called it.
  std::function<void(const std::string& route, const json::Value& packet, const Conduct&)> answer_later;

 private:
  struct Waiting {
    const Fault* fault;
    std::int64_t chances = 0;
    std::int64_t taken = 0;
  };

  bool takes_chance(Waiting& waiting);

  std::multimap<FaultKind, Waiting> by_kind_;
  std::multimap<std::string_view, Waiting> by_point_;
  std::vector<bool> has_struck_;
  std::int64_t noted_sequence_ = 0;
};

/// "850 ms", "4.2 s", "3 min 10 s".
[[nodiscard]] std::string spoken(Millis time);

}  // namespace bailiff::sim
