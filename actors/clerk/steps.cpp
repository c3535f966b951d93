#include "actors/clerk/clerk.hpp"

namespace bailiff {
namespace {

constexpr Millis first_poll = 1s;
constexpr Millis longest_poll = 1min;
constexpr Millis between_searches = 5s;
/// A provider refuses a batch only when it validates it, so a command stays this long to hear of that.
constexpr Millis time_to_validate = 15s;
constexpr Millis time_to_store = 20ms;

struct Delivering {
  BatchEntry entry;
  std::string owner;
  std::shared_ptr<const Outcome> outcome;
};

std::vector<Delivering> news_among(Store& store, const std::vector<BatchEntry>& entries,
                                   const BatchNews& ending) {
  std::vector<Delivering> all;
  for (const BatchEntry& entry : entries) {
    const auto own = ending.outcomes.find(entry.attempt_id);
    Outcome outcome = own != ending.outcomes.end() ? own->second : ending.for_the_rest;
    damage_in([&] {
      const Handoff handoff = store.handoff(entry.key);
      if (!rules::is_news(entry, handoff, outcome)) return;
      if (auto* answer = std::get_if<Answer>(&outcome)) {
        answer->fingerprint = handoff.fingerprint;
        answer->job_id = handoff.job_id;
      }
      all.push_back(
          {entry, handoff.attempt(entry.number).owner, std::make_shared<const Outcome>(std::move(outcome))});
    });
  }
  return all;
}

}  // namespace

void ClerkActor::step(Job& job) {
  job.is_busy = true;
  if (job.unstored) return store(job);
  if (job.ending) return job.receipts ? confirm(job) : deliver(job);
  if (job.is_answered) return job.left_no_trace ? move_on(job, BatchStage::closed) : ask(job, Request::clear);
  if (job.batch.stage == BatchStage::sent) return look_at_attempts(job);
  if (job.batch.stage == BatchStage::sending) return ask(job, job.lines ? Request::order : Request::search);
  job.lines ? ask(job, Request::prepare) : turn_back(job, {}, rules::never_sent());
}

void ClerkActor::store(Job& job) {
  store_.commit({.batches = {job.unstored.value()}}, [this, &job](CommitStatus status) {
    if (status == CommitStatus::refused)
      return die({Code::store_unavailable, "a batch has been changed by another"});
    if (status == CommitStatus::unavailable) {
      free_after(job, pause_for_store);
      return advance();
    }
    if (job.unstored.value().after.stage == BatchStage::closed) {
      drop(job);
      return advance();
    }
    // The store has given it its key.
    store_.read([](Store& store) { return store.open_batches(); },
                [this, &job](const Expected<std::vector<Batch>>& open) {
                  if (!open) return die(open.error());
                  job.batch = *std::ranges::find(*open, job.batch.id, &Batch::id);
                  job.unstored.reset();
                  free_after(job, job.batch.stage == BatchStage::sent && job.asked == Request::order
                                      ? first_poll
                                      : 0ms);
                  advance();
                });
  });
}

void ClerkActor::look_at_attempts(Job& job) {
  store_.read([entries = job.batch.entries](Store& store) { return has_running_attempts(store, entries); },
              [this, &job](const Expected<bool>& any) {
                if (!any) return die(any.error());
                job.has_running_attempts = *any;
                ask(job, Request::collect);
              });
}

void ClerkActor::ask(Job& job, Request request) {
  if (!may_act(tenure_)) return;
  job.asked = request;
  job.asked_at = now().steady;
  const BatchDesk& desk = desk_of(job.route);
  const Warrant warrant{stop_.get_token(), tenure_};
  auto then = [self = handle(), id = job.batch.id](BatchNews news) {
    tell(self, DeskAnswered{id, std::make_shared<BatchNews>(std::move(news))});
  };
  std::set<std::string> others = job.strangers;
  for (const auto& [id, other] : jobs_) others.insert(other.batch.provider_id);
  switch (request) {
    case Request::prepare: return desk.prepare(job.batch, job.lines, warrant, std::move(then));
    case Request::order:
      return desk.order(job.batch, std::exchange(job.lines, nullptr), warrant, std::move(then));
    case Request::search: return desk.search(job.batch, std::move(others), warrant, std::move(then));
    case Request::collect: return desk.collect(job.batch, warrant, std::move(then));
    case Request::cancel: return desk.cancel(job.batch, warrant, std::move(then));
    case Request::clear: return desk.clear(job.batch, warrant, std::move(then));
  }
}

void ClerkActor::take(Job& job, BatchNews news) {
  switch (job.asked) {
    case Request::prepare:
      job.left_no_trace = news.failure && !news.may_have_happened;
      if (const auto failure = news.failure)
        return turn_back(job, std::move(news), rules::turned_away(*failure));
      job.batch.clue = std::move(news.clue);
      return move_on(job, BatchStage::sending);
    case Request::order: return take_order(job, std::move(news));
    case Request::search: return take_search(job, std::move(news));
    case Request::collect: return take_progress(job, std::move(news));
    case Request::cancel:
      job.was_cancelled = !news.failure;
      job.pause = job.was_cancelled ? 0ms : job.pause;
      return rest(job);
    case Request::clear:
      return news.failure && !news.is_unknown ? rest(job, news.failure) : move_on(job, BatchStage::closed);
  }
}

void ClerkActor::take_order(Job& job, BatchNews news) {
  if (const auto failure = news.failure) {
    if (!news.may_have_happened) return turn_back(job, std::move(news), rules::turned_away(*failure));
    job.doubt = failure;
    return free_after(job, first_poll);
  }
  trays_[job.route].news.has_ordered = true;
  job.since = now().steady;
  job.batch.provider_id = std::move(news.provider_id);
  move_on(job, BatchStage::sent);
}

void ClerkActor::take_search(Job& job, BatchNews news) {
  job.strangers.merge(news.strangers);
  if (!news.failure && !news.provider_id.empty()) return take_order(job, std::move(news));
  if (news.failure || news.has_candidate) return rest(job, news.failure);
  if (!job.since) {
    log::warn(
        "a batch for judge {} may not have reached its provider. It is looked for during a minute, so that "
        "it "
        "is not bought twice",
        job.batch.route);
    job.since = job.asked_at;
  }
  if (!rules::was_never_bought(job.batch, job.asked_at - job.since.value(), now().wall))
    return free_after(job, between_searches);
  turn_back(job, {}, job.doubt ? rules::turned_away(*job.doubt) : rules::never_sent());
}

void ClerkActor::take_progress(Job& job, BatchNews news) {
  using enum BatchNews::Progress;
  job.trouble.clear();
  // While it has attempts, a key for another account is the likelier cause, and they are not bought again.
  if (news.is_unknown && !job.has_running_attempts) {
    job.is_answered = job.is_at_rest = true;
    return free_after(job, 0ms);
  }
  if (news.failure) return rest(job, news.failure);
  // They have been paid for, and would be deleted.
  if (news.lacks_some && job.has_running_attempts)
    return rest(job, Failure{.detail = "Its results came with some missing, so they are fetched again. If "
                                       "that lasts, cancel and retry."});
  if (news.progress != validating && news.progress != running) {
    Tray& tray = trays_[job.route];
    if (news.progress != ended) tray.news.has_ordered = false;
    if (news.progress == ended && job.batch.room > 0) tray.room = rules::room_after_success(job.batch);
    Failure why = news.progress == ended ? news.for_the_rest : rules::turned_away(news.for_the_rest);
    return turn_back(job, std::move(news), std::move(why));
  }
  if (!job.has_running_attempts && !job.was_cancelled) return ask(job, Request::cancel);
  if (news.progress == validating && job.since && now().steady < *job.since + time_to_validate)
    return free_after(job, first_poll);
  rest(job);
}

void ClerkActor::move_on(Job& job, BatchStage stage) {
  job.unstored = rules::move_batch(job.batch, stage, now().wall);
  job.trouble.clear();
  free_after(job, 0ms);
}

void ClerkActor::turn_back(Job& job, BatchNews news, Failure why) {
  news.for_the_rest = std::move(why);
  if (news.progress == BatchNews::Progress::overflowed) {
    auto overflow = rules::overflow_of(job.batch, !has_batch_out(job.route, &job),
                                       std::move(news.for_the_rest.diagnostics));
    trays_[job.route].room = overflow.room;
    news.for_the_rest = std::move(overflow.failure);
  }
  job.lines = nullptr;
  job.ending = std::make_shared<BatchNews>(std::move(news));
  job.is_at_rest = !job.has_running_attempts;
  free_after(job, 0ms);
}

void ClerkActor::deliver(Job& job) {
  store_.read([entries = job.batch.entries,
               ending = job.ending](Store& store) { return news_among(store, entries, *ending); },
              [this, &job](Expected<std::vector<Delivering>> all) {
                if (!all) return die(all.error());
                job.receipts = std::make_shared<Receipts>();
                job.receipts->awaited = all->size();
                for (Delivering& one : *all) {
                  Responder<Reply> respond([receipts = job.receipts](const Expected<Reply>& reply) {
                    if (!reply && reply.error().code == Code::store_unavailable) receipts->must_repeat = true;
                    --receipts->awaited;
                  });
                  tell(manager_, AttemptCall{std::move(one.owner), one.entry.key, one.entry.number,
                                             std::move(one.outcome), std::move(respond)});
                }
                free_after(job, 0ms);
                advance();
              });
}

// A reply may not send to an actor, so they are looked at.
void ClerkActor::confirm(Job& job) {
  if (job.receipts->awaited > 0) return free_after(job, time_to_store);
  if (std::exchange(job.receipts, nullptr)->must_repeat) return free_after(job, pause_for_store);
  job.ending = nullptr;
  job.is_answered = job.is_at_rest = true;
  job.has_running_attempts = false;
  job.pause = 0ms;
  free_after(job, 0ms);
}

void ClerkActor::rest(Job& job, const std::optional<Failure>& trouble) {
  const std::string words =
      !trouble ? ""
      : trouble->code == "not_found"
          ? "The provider knows no such batch. Use the key that sent it, or cancel and retry."
          : "The provider cannot be asked about it. " + trouble->detail;
  if (std::exchange(job.trouble, words) != words && trouble)
    log::warn("a batch for judge {} cannot be {} yet. {}", job.batch.route,
              job.is_answered ? "deleted" : "collected", trouble->detail);
  job.is_at_rest = true;
  job.pause = std::clamp(job.pause * 3 / 2, first_poll, longest_poll);
  free_after(job, std::max(job.pause, trouble ? std::min<Millis>(trouble->retry_after, 1h) : 0ms));
}

void ClerkActor::free_after(Job& job, Millis pause) {
  job.is_busy = false;
  job.due = now().steady + pause;
}

}  // namespace bailiff
