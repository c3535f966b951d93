#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "messages/problem.hpp"

namespace bailiff {

/// Set by a transport when its client has gone, so that nothing more is done for it.
using HangUp = std::shared_ptr<std::atomic<bool>>;

/// The way back to whoever made a call. It travels with the call from actor to actor.
///
/// Every call gets one answer: if the last copy is dropped unused, as when an actor dies, the answer is
/// `store_unavailable`. The callback may run on any thread, and must neither block nor send to an actor.
template <class T>
class Responder {
 public:
  using Callback = std::function<void(Expected<T>)>;

  Responder() = default;
  explicit Responder(Callback callback, HangUp hang_up = nullptr)
      : line_(std::make_shared<Line>(std::move(callback), std::move(hang_up))) {}

  void operator()(Expected<T> answer) const {
    if (line_ && line_->callback) std::exchange(line_->callback, nullptr)(std::move(answer));
  }

  [[nodiscard]] bool is_abandoned() const { return !line_ || (line_->hang_up && *line_->hang_up); }

 private:
  struct Line {
    Line(Callback given_callback, HangUp given_hang_up)
        : callback(std::move(given_callback)), hang_up(std::move(given_hang_up)) {}
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() {
      if (callback) callback(interrupted());
    }

    Callback callback;
    HangUp hang_up;
  };

  std::shared_ptr<Line> line_;
};

}  // namespace bailiff
