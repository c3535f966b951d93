#include "platform/http.hpp"

#include <charconv>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include "platform/files.hpp"
#include "platform/processes.hpp"
#include "platform/text.hpp"
#include "platform/time_allowed.hpp"

namespace bailiff {
namespace {

/// libcurl knows only the path of the system that it was built for, and the wheel takes it to others.
const std::string& hosts_certificates() {
  static const std::string file = []() -> std::string {
    if (std::string named = own_variables()["SSL_CERT_FILE"]; !named.empty()) return named;
    for (const char* usual : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                              "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                              "/etc/ssl/cert.pem"}) {
      if (files::has_content(usual)) return usual;
    }
    return {};
  }();
  return file;
}

constexpr long connect_timeout_ms = 10000;
constexpr long keepalive_seconds = 30;

template <class T, void (*Free)(T*)>
using Owned = std::unique_ptr<T, decltype([](T* owned) { Free(owned); })>;

class Call {
 public:
  Call(HttpRequest request, std::stop_token stop, Http::Done done, CURLM* multi)
      : request_(std::move(request)),
        stop_(std::move(stop)),
        done_(std::move(done)),
        wake_(stop_, [multi] { curl_multi_wakeup(multi); }) {
    request_.headers.emplace_back("Expect:");
    for (const auto& header : request_.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_USERAGENT, "bailiff");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, connect_timeout_ms);
    // A router drops a connection that is silent for minutes, as one is while a model thinks.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, keepalive_seconds);
    set(CURLOPT_TCP_KEEPINTVL, keepalive_seconds);
    set(CURLOPT_FRESH_CONNECT, request_.send_once ? 1L : 0L);
    set(CURLOPT_FORBID_REUSE, request_.send_once ? 1L : 0L);
    set(CURLOPT_WRITEFUNCTION, &Call::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!request_.body.empty() || request_.method == "POST") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    // With a folder of certificates too, libcurl would read them all again for every connection.
    set(CURLOPT_CAPATH, nullptr);
    const std::string& trusted = request_.ca_file.empty() ? hosts_certificates() : request_.ca_file;
    if (!trusted.empty()) set(CURLOPT_CAINFO, trusted.c_str());
    if (!hosts_certificates().empty()) set(CURLOPT_PROXY_CAINFO, hosts_certificates().c_str());
    if (is_loopback(host_of_url(request_.url).value_or(""))) set(CURLOPT_PROXY, "");
  }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }
  [[nodiscard]] TimeAllowed& time_allowed() { return time_allowed_; }
  [[nodiscard]] bool is_due_to_end() const { return stop_.stop_requested() || time_allowed_.is_up(); }

  void conclude(CURLcode code) {
    long status = 0;
    long bytes_sent = 0;
    long tunnel_status = 0;
    curl_off_t ready_at_us = 0;
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle(), CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    // The bytes that were sent include those for a proxy's tunnel, which comes before this moment.
    curl_easy_getinfo(handle(), CURLINFO_PRETRANSFER_TIME_T, &ready_at_us);
    curl_easy_getinfo(handle(), CURLINFO_REQUEST_SIZE, &bytes_sent);
    result_.status = static_cast<int>(status);
    result_.retry_after = retry_after();
    if (code != CURLE_OK) {
      result_.end = end_for(code, bytes_sent > 0 && ready_at_us > 0);
      result_.error = code == CURLE_WRITE_ERROR ? "The reply was too large" : curl_easy_strerror(code);
      if (tunnel_status >= 300)
        result_.error = fmt::format("The proxy answered with status {}", tunnel_status);
    }
    done_(std::move(result_));
  }

 private:
  template <class Setting>
  void set(CURLoption option, Setting setting) {
    curl_easy_setopt(handle(), option, setting);
  }

  static HttpEnd end_for(CURLcode code, bool was_sent) {
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) return HttpEnd::untrusted;
    if (!was_sent && code != CURLE_SEND_ERROR) return HttpEnd::unreachable;
    if (code == CURLE_OPERATION_TIMEDOUT) return HttpEnd::timed_out;
    return code == CURLE_WRITE_ERROR ? HttpEnd::flooded : HttpEnd::broken;
  }

  [[nodiscard]] std::optional<std::int64_t> number_in(const char* name) const {
    curl_header* header = nullptr;
    if (curl_easy_header(handle(), name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return std::nullopt;
    const std::string_view digits = header->value;
    std::int64_t number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc() || number < 0)
      return std::nullopt;
    return number;
  }

  [[nodiscard]] Millis retry_after() const {
    constexpr std::int64_t longest_seconds = 1'000'000'000;
    if (const auto exact = number_in("retry-after-ms")) return Millis(std::min(*exact, longest_seconds));
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &seconds);
    if (seconds <= 0 && (result_.status == 403 || result_.status == 429) &&
        number_in("x-ratelimit-remaining") == 0) {
      // GitHub names the moment in seconds, and OpenRouter in milliseconds.
      const std::int64_t reset = number_in("x-ratelimit-reset").value_or(0);
      const std::int64_t now = SystemClock().now().wall.time_since_epoch() / 1s;
      seconds = std::max<std::int64_t>(1, (reset > 100 * now ? reset / 1000 : reset) - now);
    }
    return std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, longest_seconds));
  }

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    auto& call = *static_cast<Call*>(self);
    long status = 0;
    if (call.request_.take_piece) curl_easy_getinfo(call.handle(), CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2) {
      call.request_.take_piece({bytes, count});
      return count;
    }
    if (call.result_.body.size() + count > call.request_.max_reply_bytes) return 0;
    call.result_.body.append(bytes, count);
    return count;
  }

  HttpRequest request_;
  /// libcurl's own timeout would end a call ahead of reading a reply that came while we were suspended.
  TimeAllowed time_allowed_{request_.timeout, SystemClock().now().steady};
  std::stop_token stop_;
  Http::Done done_;
  std::stop_callback<std::function<void()>> wake_;
  Owned<curl_slist, curl_slist_free_all> headers_;
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  HttpResult result_;
};

}  // namespace

class SystemHttp::Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() {
    finish();
    if (multi_ != nullptr) curl_multi_cleanup(multi_);
  }

  void add(HttpRequest request, std::stop_token stop, Done done) {
    const std::lock_guard lock(mutex_);
    if (multi_ == nullptr) {
      curl_global_init(CURL_GLOBAL_DEFAULT);
      multi_ = curl_multi_init();
      thread_ = std::jthread([this](const std::stop_token& finishing) { work(finishing); });
    }
    arrived_.emplace_back(std::move(request), std::move(stop), std::move(done), multi_);
    curl_multi_wakeup(multi_);
  }

  void finish() {
    if (!thread_.joinable()) return;
    thread_.request_stop();
    curl_multi_wakeup(multi_);
    thread_.join();
  }

 private:
  void work(const std::stop_token& finishing) {
    for (bool last = false; !last;) {
      Millis wait = 1min;
      for (Call& call : running_) wait = std::min(wait, call.time_allowed().next_wait());
      curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr);
      last = finishing.stop_requested();
      take_arrivals();
      const Instant now = SystemClock().now().steady;
      std::set<CURL*> due;
      for (Call& call : running_) {
        call.time_allowed().count_up_to(now);
        if (last || call.is_due_to_end()) due.insert(call.handle());
      }
      int left = 0;
      curl_multi_perform(multi_, &left);
      if (!due.empty()) read_what_has_arrived();
      std::map<CURL*, CURLcode> ended;
      while (const CURLMsg* message = curl_multi_info_read(multi_, &left))
        ended[message->easy_handle] = message->data.result;
      for (auto call = running_.begin(); call != running_.end();) {
        const auto end = ended.find(call->handle());
        if (end == ended.end() && !due.contains(call->handle())) {
          ++call;
          continue;
        }
        curl_multi_remove_handle(multi_, call->handle());
        const CURLcode cut_short =
            call->time_allowed().is_up() ? CURLE_OPERATION_TIMEDOUT : CURLE_ABORTED_BY_CALLBACK;
        call->conclude(end == ended.end() ? cut_short : end->second);
        call = running_.erase(call);
      }
    }
  }

  /// A server that goes on sending does not keep us here.
  void read_what_has_arrived() {
    constexpr int most_rounds = 512;
    int ready = 0;
    int left = 0;
    for (int round = 0;
         round < most_rounds && curl_multi_wait(multi_, nullptr, 0, 0, &ready) == CURLM_OK && ready > 0;
         ++round)
      curl_multi_perform(multi_, &left);
  }

  void take_arrivals() {
    const std::lock_guard lock(mutex_);
    for (const Call& call : arrived_) curl_multi_add_handle(multi_, call.handle());
    running_.splice(running_.end(), arrived_);
  }

  std::mutex mutex_;
  CURLM* multi_ = nullptr;
  std::list<Call> arrived_;
  std::list<Call> running_;
  std::jthread thread_;
};

SystemHttp::SystemHttp() : engine_(std::make_unique<Engine>()) {}
SystemHttp::~SystemHttp() = default;

void SystemHttp::send(HttpRequest request, std::stop_token stop, Done done) {
  engine_->add(std::move(request), std::move(stop), std::move(done));
}

void SystemHttp::finish() {
  engine_->finish();
}

std::optional<std::string> host_of_url(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return std::nullopt;
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  char* host = nullptr;
  if (url.find('\0') != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return std::nullopt;
  }
  std::string name = text::ascii_lower(host);
  curl_free(host);
  std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
  return name;
}

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  return inet_pton(AF_INET6, host.c_str(), &six) == 1 ? IN6_IS_ADDR_LOOPBACK(&six) : host == "localhost";
}

}  // namespace bailiff
