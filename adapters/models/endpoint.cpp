#include "adapters/models/endpoint.hpp"

#include "adapters/secrets.hpp"
#include "adapters/services/http_failure.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr Millis time_to_look = 15s;

}  // namespace

Endpoint::Endpoint(Route route, Http& http, const Variables& variables)
    : route_(std::move(route)),
      http_(http),
      secret_(secret_in(variables, route_.secret_env)),
      headers_(route_.headers) {
  for (Header& header : headers_) {
    if (!header.variable.empty()) header.value = secret_in(variables, header.variable);
  }
}

HttpRequest Endpoint::request_for(std::string_view path, std::vector<std::string> headers) const {
  for (const Header& own : headers_) {
    const std::string start = text::ascii_lower(own.name) + ":";
    std::erase_if(headers,
                  [&](const std::string& line) { return text::ascii_lower(line).starts_with(start); });
    headers.push_back(own.name + ": " + own.value);
  }
  // Some gateways want a query on every request, so the path goes before it.
  std::string url = route_.url;
  std::size_t end = std::min(url.find('?'), url.size());
  if (end < url.size() && path.find('?') != std::string_view::npos) url[end] = '&';
  if (!path.empty() && url[end - 1] == '/') url.erase(--end, 1);
  return {.url = url.insert(end, path),
          .headers = std::move(headers),
          .timeout = route_.timeout,
          .max_reply_bytes = max_reply_bytes,
          .send_once = true,
          .ca_file = route_.ca_file};
}

void Endpoint::send(HttpRequest request, std::stop_token stop, Http::Done done) const {
  const bool is_post = request.method == "POST";
  http_.send(std::move(request), std::move(stop), [this, is_post, done = std::move(done)](HttpResult result) {
    result.body = without_secrets(std::move(result.body), is_post && result.status / 100 == 2);
    done(std::move(result));
  });
}

void Endpoint::post(std::string_view path, std::vector<std::string> headers, std::string body,
                    std::stop_token stop, Reader read, Adapter::Done done) const {
  HttpRequest request = request_for(path, std::move(headers));
  request.body = std::move(body);
  auto conclude = [this, stop, read = std::move(read), done = std::move(done)](HttpResult result) {
    if (result.end != HttpEnd::answered && stop.stop_requested()) {
      return done(Failure{.blame = Blame::runtime,
                          .code = "stopped",
                          .detail = "The call was stopped.",
                          .partial_reply = result.status / 100 == 2 ? std::move(result.body) : "",
                          .is_free = !result.may_have_arrived()});
    }
    if (result.succeeded()) return done(read(result));
    Failure failure = failure_of(result, route_);
    if (result.status / 100 == 2) failure.partial_reply = std::move(result.body);
    done(std::move(failure));
  };
  send(std::move(request), std::move(stop), std::move(conclude));
}

void Endpoint::look(std::string_view path, std::vector<std::string> headers,
                    std::function<Checkup(const HttpResult&)> judge, Adapter::Examined examined) const {
  HttpRequest request = request_for(path, std::move(headers));
  request.method = "GET";
  request.timeout = std::min(request.timeout, time_to_look);
  send(std::move(request), {},
       [this, judge = std::move(judge), examined = std::move(examined)](const HttpResult& result) {
         examined(result.end == HttpEnd::answered ? judge(result)
                                                  : Checkup{false, failure_of(result, route_).detail});
       });
}

Checkup Endpoint::by_status(const HttpResult& result, std::string if_sound) const {
  if (result.status / 100 == 2) return {true, std::move(if_sound)};
  return {false, failure_of(result, route_).detail};
}

std::string Endpoint::without_secrets(std::string text, bool is_a_models) const {
  const auto without = is_a_models ? without_key : without_secret;
  for (const Header& header : headers_) {
    if (header.variable.empty()) continue;
    text = without(std::move(text), header.variable, header.value);
    // A server may repeat only the key of "Bearer KEY", or one value of a cookie.
    std::string parts = header.value;
    std::ranges::replace_if(
        parts, [](char letter) { return letter == ';' || letter == ',' || letter == '=' || letter == '"'; },
        ' ');
    for (const std::string& part : text::split(parts, ' '))
      text = without(std::move(text), header.variable, part);
  }
  return without(std::move(text), route_.secret_env, secret_);
}

}  // namespace bailiff
