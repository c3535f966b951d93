#pragma once

#include "adapters/batches/desks.hpp"

namespace bailiff {

/// The requests of one step of a batch, one after another. The first that fails ends it.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  using Next = std::function<void(Conversation&, const json::Value& reply)>;

  [[nodiscard]] static std::shared_ptr<Conversation> begin(const ModelAdapter& adapter, Warrant warrant,
                                                           BatchDesk::Then then) {
    return std::make_shared<Conversation>(adapter, std::move(warrant), std::move(then));
  }
  Conversation(const ModelAdapter& adapter, Warrant warrant, BatchDesk::Then then)
      : adapter_(adapter), warrant_(std::move(warrant)), then_(std::move(then)) {}

  /// With `may_be_gone`, a 404 is no failure, and its reply is null.
  void get(const std::string& path, Next next, bool may_be_gone = false);
  void post(const std::string& path, std::string body, Next next, const std::string& content_type = {});
  void remove(const std::string& path, Next next);
  /// Reads a reply of any length, a line at a time. `next` is given whether it was there.
  void get_lines(const std::string& path, Next take_line, Next next, bool may_be_gone = false);

  /// Takes the `id` of a reply into `into`, and ends.
  void end_with_id(const json::Value& reply, std::string& into);
  void end() { std::exchange(then_, nullptr)(std::move(news)); }

  BatchNews news;

 private:
  [[nodiscard]] HttpRequest request_for(const char* method, const std::string& path) const;
  void send(HttpRequest request, bool may_be_gone, std::function<void(Conversation&, HttpResult)> next);
  void ask(HttpRequest request, bool may_be_gone, Next next);

  const ModelAdapter& adapter_;
  Warrant warrant_;
  BatchDesk::Then then_;
};

/// What ends an attempt that the provider never ran. `why` is its word for that.
[[nodiscard]] Failure never_ran(std::string_view why);

[[nodiscard]] std::set<std::string> attempts_in(const Batch& batch);

/// What ends one that a finished batch does not mention.
[[nodiscard]] Failure left_out();

}  // namespace bailiff
