#include "adapters/models/endpoint.hpp"

#include "adapters/secrets.hpp"
#include "adapters/services/http_failure.hpp"

namespace bailiff {
namespace {

constexpr Millis time_to_look = 15s;

void merge(json::Object& into, const json::Object& options) {
  for (const auto& option : options) {
    json::Value& present = into[option.key()];
    if (option.value().is_null()) {
      into.stable_erase(option.key());
    } else if (present.is_object() && option.value().is_object()) {
      merge(present.get_object(), option.value().get_object());
    } else {
      present = option.value();
    }
  }
}

}  // namespace

Endpoint::Endpoint(Route route, Http& http, const Variables& variables)
    : route_(std::move(route)), http_(http), secret_(secret_in(variables, route_.secret_env)) {}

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
    result.body = (result.status / 100 == 2 ? without_key : without_secret)(std::move(result.body),
                                                                            route_.secret_env, secret_);
    if (result.end == HttpEnd::answered && result.status / 100 == 2) return done(read(result));
    Failure failure = failure_of(result, route_);
    if (result.status / 100 == 2) failure.partial_reply = std::move(result.body);
    done(std::move(failure));
  };
  http_.send(std::move(request), std::move(stop), std::move(conclude));
}

void Endpoint::look(std::string_view path, std::vector<std::string> headers,
                    std::function<Checkup(const HttpResult&)> judge, Adapter::Examined examined) const {
  HttpRequest request = request_for(path, std::move(headers));
  request.method = "GET";
  request.timeout = std::min(request.timeout, time_to_look);
  http_.send(std::move(request), {},
             [this, judge = std::move(judge), examined = std::move(examined)](HttpResult result) {
               result.body = without_secret(std::move(result.body), route_.secret_env, secret_);
               examined(result.end == HttpEnd::answered ? judge(result)
                                                        : Checkup{false, failure_of(result, route_).detail});
             });
}

Checkup Endpoint::by_status(const HttpResult& result, std::string if_sound) const {
  if (result.status / 100 == 2) return {true, std::move(if_sound)};
  return {false, failure_of(result, route_).detail};
}

json::Object Endpoint::with_options(json::Object body) const {
  merge(body, route_.options);
  return body;
}

HttpRequest Endpoint::request_for(std::string_view path, std::vector<std::string> headers) const {
  // Some gateways want a query on every request, so the path goes before it.
  std::string url = route_.url;
  std::size_t end = std::min(url.find('?'), url.size());
  if (!path.empty() && url[end - 1] == '/') url.erase(--end, 1);
  return {.url = url.insert(end, path),
          .headers = std::move(headers),
          .timeout = route_.timeout,
          .max_reply_bytes = max_reply_bytes,
          .send_once = true,
          .ca_file = route_.ca_file};
}

}  // namespace bailiff
