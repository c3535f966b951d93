#include "cluster/frame_codec.hpp"

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff::cluster {
namespace {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

// The fields that cross, in their order.

auto fields(Is<LongPrompt> auto& x) {
  return std::tie(x.above_tokens, x.input_percent, x.output_percent);
}
auto fields(Is<Price> auto& x) {
  return std::tie(x.input_per_million, x.output_per_million, x.per_call, x.cache_read_per_million,
                  x.cache_write_per_million, x.long_prompt, x.tier_percent);
}
auto fields(Is<Terms> auto& x) {
  return std::tie(x.output_limit, x.shared_parts, x.refused);
}
auto fields(Is<Route> auto& x) {
  return std::tie(x.name, x.kind, x.classes, x.capabilities, x.concurrency, x.provider, x.model,
                  x.requests_per_minute, x.max_input_bytes, x.price, x.max_output_tokens, x.obstacle,
                  x.replaces, x.thinking_tokens, x.cache_mark);
}
auto fields(Is<Packet> auto& x) {
  return std::tie(x.handoff_id, x.job_id, x.attempt_id, x.attempt_number, x.source_session_id, x.resource_id,
                  x.gate, x.relay_or_native_refs, x.fingerprint, x.question);
}
auto fields(Is<Answer> auto& x) {
  return std::tie(x.text, x.fingerprint, x.job_id, x.subject_id, x.permissions_used, x.provider, x.model,
                  x.usage, x.is_oversized, x.response_id, x.superseded, x.flaw);
}
auto fields(Is<Failure> auto& x) {
  return std::tie(x.blame, x.code, x.detail, x.diagnostics, x.partial_reply, x.retry_after, x.model, x.usage,
                  x.is_free, x.patience, x.is_doubtful, x.is_about_the_limit, x.suspects);
}
auto fields(Is<Limits> auto& x) {
  return std::tie(x.worker_classes, x.resource_prefix, x.session_prefix);
}
auto fields(Is<Caller> auto& x) {
  return std::tie(x.name, x.scopes, x.grants, x.limits, x.transport);
}
auto fields(Is<frame::Welcome> auto& x) {
  return std::tie(x.server);
}
auto fields(Is<frame::Refusal> auto& x) {
  return std::tie(x.reason, x.address);
}
auto fields(Is<frame::Join> auto& x) {
  return std::tie(x.process, x.routes, x.attempts);
}
auto fields(Is<frame::Assign> auto& x) {
  return std::tie(x.route, x.packet, x.lease, x.terms);
}
auto fields(Is<frame::Heartbeat> auto& x) {
  return std::tie(x.attempt_id);
}
auto fields(Is<frame::Recall> auto& x) {
  return std::tie(x.attempt_id);
}
auto fields(Is<frame::Report> auto& x) {
  return std::tie(x.attempt_id, x.outcome);
}
auto fields(Is<frame::Noted> auto& x) {
  return std::tie(x.attempt_id, x.is_settled);
}
auto fields(Is<frame::Forward> auto& x) {
  return std::tie(x.number, x.operation, x.body, x.caller);
}
auto fields(Is<frame::Identify> auto& x) {
  return std::tie(x.number, x.secret);
}
auto fields(Is<frame::Probe> auto& x) {
  return std::tie(x.number);
}
auto fields(Is<frame::HungUp> auto& x) {
  return std::tie(x.number);
}
auto fields(Is<frame::Answered> auto& x) {
  return std::tie(x.number, x.status, x.body, x.caller);
}

template <class T>
  requires std::is_empty_v<T>
std::tuple<> fields(T& /*nothing*/) {
  return {};
}

template <class T>
concept Record = requires(T& x) { fields(x); };
template <class T>
concept Word = std::is_enum_v<T>;
template <class T>
concept Plain = Is<T, bool> || Is<T, std::int64_t> || Is<T, std::string>;

class Writer {
 public:
  explicit Writer(std::vector<char>& bytes) : sink_(nullptr, bytes) {}

  // CAF takes even what it only reads by a reference that is not const.
  template <Plain T>
  void put(const T& value) {
    (void)sink_(const_cast<T&>(value));
  }
  void put(Millis value) { put(std::int64_t{value.count()}); }
  void put(const json::Value& value) { put(json::write(value)); }
  void put(const json::Object& value) { put(json::write(value)); }
  void put(Word auto value) { put(std::string(name_of(value))); }
  void put(const Record auto& value) {
    std::apply([this](const auto&... field) { (put(field), ...); }, fields(value));
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(std::int64_t{std::ssize(items)});
    for (const T& item : items) put(item);
  }
  void put(const std::set<Scope>& scopes) { put(std::vector(scopes.begin(), scopes.end())); }
  template <class... Kinds>
  void put(const std::variant<Kinds...>& value) {
    put(static_cast<std::int64_t>(value.index()));
    std::visit([this](const auto& some) { this->put(some); }, value);
  }

 private:
  caf::binary_serializer sink_;
};

/// Each `get` is false if the bytes do not hold such a value.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : source_(nullptr, bytes.data(), bytes.size()) {}

  [[nodiscard]] bool is_at_end() const { return source_.remaining() == 0; }

  bool get(Plain auto& value) { return !source_(value); }
  bool get(Millis& value) {
    std::int64_t count = 0;
    return get(count) && (value = Millis(count), true);
  }
  bool get(json::Value& value) {
    std::string text;
    if (!get(text)) return false;
    auto parsed = json::parse(text, json::max_wrapped_depth);
    return parsed && (value = std::move(*parsed), true);
  }
  bool get(json::Object& object) {
    json::Value value;
    return get(value) && value.is_object() && (object = std::move(value.get_object()), true);
  }
  template <Word T>
  bool get(T& value) {
    std::string name;
    const auto known = get(name) ? named<T>(name) : std::nullopt;
    return known && (value = *known, true);
  }
  bool get(Record auto& value) {
    return std::apply([this](auto&... field) { return (get(field) && ...); }, fields(value));
  }
  template <class T>
  bool get(std::optional<T>& value) {
    bool is_set = false;
    return get(is_set) && (!is_set || get(value.emplace()));
  }
  template <class T>
  bool get(std::vector<T>& items) {
    std::int64_t count = 0;
    bool is_sound = get(count) && count >= 0;
    while (is_sound && count-- > 0) is_sound = get(items.emplace_back());
    return is_sound;
  }
  bool get(std::set<Scope>& scopes) {
    std::vector<Scope> listed;
    return get(listed) && (scopes = {listed.begin(), listed.end()}, true);
  }
  template <class... Kinds>
  bool get(std::variant<Kinds...>& value) {
    std::int64_t index = 0;
    if (!get(index) || index < 0 || std::cmp_greater_equal(index, sizeof...(Kinds))) return false;
    return boost::mp11::mp_with_index<sizeof...(Kinds)>(
        index, [&](auto kind) { return this->get(value.template emplace<kind>()); });
  }

 private:
  caf::binary_deserializer source_;
};

}  // namespace

std::string encode(const Frame& frame) {
  std::vector<char> bytes;
  Writer(bytes).put(frame);
  return {bytes.begin(), bytes.end()};
}

std::optional<Frame> decode(std::string_view bytes) {
  Frame frame;
  Reader reader(bytes);
  return reader.get(frame) && reader.is_at_end() ? std::optional(std::move(frame)) : std::nullopt;
}

}  // namespace bailiff::cluster
