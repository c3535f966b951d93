#include "api/http/reply_room.hpp"

namespace bailiff::api {
namespace {

constexpr std::size_t max_unsent_bytes = std::size_t{128} << 20;
/// The system's own buffer for a socket takes this much at once.
constexpr std::size_t small_reply_bytes = 16384;

std::size_t most_at_once(Bulk bulk) {
  switch (bulk) {
    case Bulk::result: return 64;
    case Bulk::question: return 16;
    case Bulk::batch_of_results: return 4;
    default: return 2;
  }
}

}  // namespace

bool ReplyRoom::take_turn(Bulk bulk, std::size_t most_queued, Executor& executor,
                          std::function<void(bool)> start) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[bulk];
  if (lane.running < most_at_once(bulk)) {
    ++lane.running;
    lock.unlock();
    start(false);
    return true;
  }
  if (lane.queued.size() >= most_queued) return false;
  lane.queued.emplace_back(&executor, std::move(start));
  return true;
}

void ReplyRoom::end_turn(Bulk bulk) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[bulk];
  if (lane.queued.empty()) {
    --lane.running;
    return;
  }
  auto [executor, start] = std::move(lane.queued.front());
  lane.queued.pop_front();
  executor->post([start = std::move(start)] { start(true); });
}

// Reads stop short of the bound, so that clients who only read never keep a write out.
bool ReplyRoom::fits(std::size_t bytes) const {
  const std::size_t unsent = *unsent_bytes_;
  return bytes <= small_reply_bytes || unsent == 0 || unsent + bytes <= max_unsent_bytes;
}

bool ReplyRoom::is_full() const {
  return *unsent_bytes_ > max_unsent_bytes;
}

ReplyRoom::Hold ReplyRoom::hold(std::size_t bytes) {
  if (bytes <= small_reply_bytes) return nullptr;
  *unsent_bytes_ += bytes;
  return {nullptr, [unsent = unsent_bytes_, bytes](void*) { *unsent -= bytes; }};
}

}  // namespace bailiff::api
