#include <fmt/core.h>

#include "actors/clerk/clerk.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"

namespace bailiff {
namespace {

/// A tray is packed once nothing has come for the first of these, or its oldest has waited for the second.
constexpr Millis lull = 2s;
constexpr Millis longest_gathering = 1min;
constexpr std::size_t questions_in_a_read = 8;

}  // namespace

void ClerkActor::enlist(Enlist given) {
  Tray& tray = trays_.at(given.route);
  is_needed_ = true;
  ++tray.news.enlisted;
  if (!damage_.empty() || !known_.insert(given.entry).second) return;
  // Unless it was waiting for room, its command was stopped, and may not want it sent any more.
  if (!given.is_new && (tray.room == 0 || !environment_.routes[given.route].batch))
    return tray.strays.push_back(std::move(given.entry));
  tray.last_at = now().steady;
  if (tray.waiting.empty()) tray.first_at = tray.last_at;
  tray.waiting.push_back(std::move(given.entry));
}

std::optional<Instant> ClerkActor::packing_time(std::size_t route) const {
  const Tray& tray = trays_[route];
  if (tray.waiting.empty() || tray.is_packing || (tray.room > 0 && has_batch_out(route))) return std::nullopt;
  // One is in memory at a time.
  if (std::ranges::any_of(jobs_,
                          [&](const auto& job) { return job.second.route == route && job.second.lines; }))
    return std::nullopt;
  if (std::ssize(tray.waiting) >= rules::most_batch_requests) return tray.first_at;
  return std::min(tray.last_at + lull, tray.first_at + longest_gathering);
}

bool ClerkActor::has_batch_out(std::size_t route, const Job* but) const {
  return std::ranges::any_of(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    return job.route == route && &job != but && !job.is_answered && !job.is_stranded &&
           job.has_running_attempts;
  });
}

void ClerkActor::pack(std::size_t route, const std::shared_ptr<Parcel>& parcel) {
  Tray& tray = trays_[route];
  const std::int64_t most = tray.room > 0 ? tray.room : rules::most_batch_requests;
  const auto count = std::min(
      {std::int64_t{questions_in_a_read}, most - std::ssize(parcel->entries), std::ssize(tray.waiting)});
  tray.is_packing = count > 0 && parcel->bytes < rules::most_batch_bytes;
  if (!tray.is_packing) {
    if (parcel->entries.empty()) return;
    const std::uint64_t high = environment_.random.next();
    auto opened =
        rules::open_batch(fmt::format("b_{:016x}{:016x}", high, environment_.random.next()),
                          environment_.routes[route], std::move(parcel->entries), tray.room, now().wall);
    Job& job = add_job(route, opened.after);
    job.lines = std::make_shared<const std::vector<std::string>>(std::move(parcel->lines));
    job.unstored = std::move(opened);
    return;
  }
  const std::vector<BatchEntry> next(tray.waiting.begin(), tray.waiting.begin() + count);
  store_.read(
      [next](Store& store) {
        std::vector<std::optional<Dossier>> found(next.size());
        for (std::size_t i = 0; i < next.size(); ++i)
          damage_in(
              [&] { found[i] = Dossier{store.handoff(next[i].key), store.texts(next[i].key, Parts::all)}; });
        return found;
      },
      [this, route, parcel, next](const auto& found) {
        if (!found) return die(found.error());
        for (std::size_t i = 0; i < next.size(); ++i) add(route, *parcel, next[i], (*found)[i]);
        pack(route, parcel);
        advance();
      });
}

void ClerkActor::add(std::size_t route, Parcel& parcel, const BatchEntry& entry,
                     const std::optional<Dossier>& dossier) {
  Tray& tray = trays_[route];
  tray.waiting.pop_front();
  // One that was cancelled meanwhile, or is damaged.
  if (!dossier || !rules::is_running(entry, dossier->handoff) || !rules::question_is_intact(*dossier))
    return tray.strays.push_back(entry);
  const Attempt& attempt = dossier->handoff.attempt(entry.number);
  parcel.lines.push_back(desk_of(route).line_for(
      entry.attempt_id,
      environment_.adapters[route]->preview(rules::packet_for(*dossier, attempt), attempt.terms.value())));
  parcel.bytes += parcel.lines.back().size();
  parcel.entries.push_back(entry);
}

ClerkActor::Job& ClerkActor::add_job(std::size_t route, Batch batch) {
  Job& job = jobs_[batch.id];
  job = {.batch = std::move(batch), .route = route, .due = now().steady};
  return job;
}

}  // namespace bailiff
