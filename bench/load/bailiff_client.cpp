#include <array>

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "bench/load/client.hpp"
#include "json/write.hpp"
#include "messages/names.hpp"
#include "platform/descriptor.hpp"

namespace bailiff::bench {
namespace {

/// What follows each `lead`, up to the next quote. Our random content has no quotes to confuse it.
std::vector<std::string> after_each(std::string_view text, std::string_view lead) {
  std::vector<std::string> found;
  while (const void* start = memmem(text.data(), text.size(), lead.data(), lead.size())) {
    text.remove_prefix(static_cast<const char*>(start) - text.data() + lead.size());
    found.emplace_back(text.substr(0, text.find('"')));
  }
  return found;
}

class BailiffClient final : public Client {
 public:
  BailiffClient(const json::Value& plan, Workload& workload)
      : workload_(workload),
        batch_(json::integer_at(plan, "batch", 1)),
        repeats_(json::member(plan, "repeats") == true),
        manager_token_(json::string_at(plan, "manager_token")),
        worker_token_(json::string_at(plan, "worker_token")) {
    json::Object claim{{"worker_class", "reviewer"}, {"worker_session_id", "judge"}};
    for (const auto& member : json::members(json::member(plan, "claim")))
      claim[member.key()] = member.value();
    claim_ = json::write(claim);
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(json::integer_at(plan, "port"))), {htonl(INADDR_LOOPBACK)}};
    const int on = 1;
    if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0)
      throw std::runtime_error("cannot connect: " + system_message());
  }

  [[nodiscard]] int socket() const override { return socket_.get(); }

  void send(Step step) override {
    step_ = step;
    if (repeats_ && step == Step::submit) return submit_last_or_new();
    if (batch_ == 1) return post(path(), body(0));
    std::string calls;
    for (std::size_t i = 0; i < batch_; ++i)
      calls += fmt::format(R"({}{{"op":"{}","body":{}}})", i == 0 ? "" : ",", name_of(step), body(i));
    post("/v1/batch", fmt::format(R"({{"operations":[{}]}})", calls));
  }

  Progress receive() override {
    static std::array<char, 262144> chunk;
    const ssize_t size = recv(socket_.get(), chunk.data(), chunk.size(), 0);
    if (size <= 0) throw std::runtime_error("the server has closed the connection");
    received_.append(chunk.data(), size);
    const auto head_end = received_.find("\r\n\r\n");
    if (head_end == std::string::npos) return Progress::waiting;
    constexpr std::string_view length = "Content-Length: ";
    const std::size_t body_bytes =
        std::strtoul(&received_[received_.find(length) + length.size()], nullptr, 10);
    return received_.size() < head_end + 4 + body_bytes ? Progress::waiting
                                                        : read(std::exchange(received_, {}));
  }

 private:
  /// The last job again, and once that is answered, a new one.
  void submit_last_or_new() {
    is_repeating_ = !is_repeating_ && !last_job_.empty();
    if (!is_repeating_) last_job_ = body(0);
    post(path(), last_job_);
  }

  [[nodiscard]] std::string path() const {
    if (step_ == Step::complete) return fmt::format("/v1/attempts/{}/complete", attempt_ids_.at(0));
    if (step_ == Step::consume) return fmt::format("/v1/handoffs/{}/consume", handoff_ids_.at(0));
    return step_ == Step::submit ? "/v1/handoffs" : "/v1/claims";
  }

  std::string body(std::size_t i) {
    if (step_ == Step::complete) {
      return fmt::format(R"({{"attempt_id":"{}","lease_token":"{}","fingerprint":"{}","output":{}}})",
                         attempt_ids_.at(i), lease_tokens_.at(i), fingerprints_.at(i), workload_.output());
    }
    if (step_ == Step::consume)
      return fmt::format(R"({{"handoff_id":"{}","consumer":"editor"}})", handoff_ids_.at(i));
    return step_ == Step::submit ? workload_.job().handoff : claim_;
  }

  void post(std::string_view target, std::string_view content) {
    const bool as_worker = step_ == Step::claim || step_ == Step::complete;
    const std::string request = fmt::format(
        "POST {} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {}\r\n"
        "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
        target, as_worker ? worker_token_ : manager_token_, content.size(), content);
    if (::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request))
      throw std::runtime_error("cannot send: " + system_message());
  }

  Progress read(const std::string& reply) {
    if (!reply.starts_with("HTTP/1.1 20") ||
        (batch_ > 1 && after_each(reply, R"({"status":20)").size() != batch_))
      throw std::runtime_error("a call was refused: " + reply.substr(0, 1000));
    if (is_repeating_) {
      submit_last_or_new();
      return Progress::waiting;
    }
    if (step_ != Step::claim) return Progress::done;
    handoff_ids_ = after_each(reply, R"("handoff_id":")");
    attempt_ids_ = after_each(reply, R"("attempt_id":")");
    lease_tokens_ = after_each(reply, R"("lease_token":")");
    fingerprints_ = after_each(reply, R"("fingerprint":")");
    // Each connection submits before it claims.
    if (attempt_ids_.size() != batch_)
      throw std::runtime_error("a claim found no work, though some was queued");
    return Progress::done;
  }

  Workload& workload_;
  std::size_t batch_;
  bool repeats_;
  bool is_repeating_ = false;
  std::string last_job_;
  std::string manager_token_;
  std::string worker_token_;
  std::string claim_;
  Descriptor socket_{::socket(AF_INET, SOCK_STREAM, 0)};
  Step step_ = Step::submit;
  std::string received_;
  std::vector<std::string> handoff_ids_;
  std::vector<std::string> attempt_ids_;
  std::vector<std::string> lease_tokens_;
  std::vector<std::string> fingerprints_;
};

}  // namespace

std::unique_ptr<Client> bailiff_client(const json::Value& plan, Workload& workload) {
  return std::make_unique<BailiffClient>(plan, workload);
}

}  // namespace bailiff::bench
