#include "state/record.hpp"

#include <algorithm>

#include <boost/describe/members.hpp>
#include <boost/json/visit.hpp>
#include <fmt/format.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "state/packing.hpp"

namespace bailiff::state {
namespace {

using boost::mp11::mp_similar;

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;
template <class T>
concept Nullable = mp_similar<T, std::optional<int>>::value || mp_similar<T, std::shared_ptr<int>>::value;
template <class T>
concept Vector = mp_similar<T, std::vector<int>>::value;
template <class T>
concept Json = std::same_as<T, json::Value> || std::same_as<T, json::Object> || std::same_as<T, json::Array>;

template <Described T>
void for_each_member(const auto& visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<T, boost::describe::mod_public>>(visit);
}

template <class T>
const T& blank() {
  static const T one{};
  return one;
}

template <Nullable T>
const auto& held_in(const T& holder) {
  return holder ? *holder : blank<std::remove_cvref_t<decltype(*holder)>>();
}

template <class T>
bool same(const T& a, const T& b) {
  if constexpr (Described<T>) {
    bool all = true;
    for_each_member<T>([&](auto member) { all = all && same(a.*member.pointer, b.*member.pointer); });
    return all;
  } else if constexpr (Nullable<T>) {
    return a && b ? same(*a, *b) : !a && !b;
  } else if constexpr (Vector<T>) {
    return std::ranges::equal(a, b, same<typename T::value_type>);
  } else {
    return a == b;
  }
}

template <class T>
std::size_t bytes_in(const T& value) {
  std::size_t bytes = 0;
  if constexpr (Described<T>) {
    for_each_member<T>([&](auto member) { bytes += bytes_in(value.*member.pointer); });
  } else if constexpr (Nullable<T>) {
    if (value) bytes = bytes_in(*value);
  } else if constexpr (Vector<T> || std::same_as<T, json::Array>) {
    for (const auto& item : value) bytes += 1 + bytes_in(item);
  } else if constexpr (std::same_as<T, json::Object>) {
    for (const auto& member : value) bytes += member.key().size() + bytes_in(member.value());
  } else if constexpr (std::same_as<T, json::Value>) {
    bytes = boost::json::visit([](const auto& held) { return bytes_in(held); }, value);
  } else if constexpr (requires { value.c_str(); }) {
    bytes = value.size();
  }
  return bytes;
}

/// Closes an object or an array, each of whose items has a comma after it.
void close(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

template <class T>
void write(std::string& out, const T& before, const T& after) {
  if constexpr (Described<T>) {
    out += '{';
    for_each_member<T>([&](auto member) {
      if (same(before.*member.pointer, after.*member.pointer)) return;
      out.append(1, '"').append(member.name).append("\":");
      write(out, before.*member.pointer, after.*member.pointer);
      out += ',';
    });
    close(out, '}');
  } else if constexpr (Nullable<T>) {
    after ? write(out, held_in(before), *after) : (void)out.append("null");
  } else if constexpr (Vector<T>) {
    out += '[';
    for (std::size_t i = 0; i < after.size(); ++i) {
      write(out, i < before.size() ? before[i] : blank<typename T::value_type>(), after[i]);
      out += ',';
    }
    close(out, ']');
  } else if constexpr (std::same_as<T, Numbers>) {
    out += json::write(json::Object(after.begin(), after.end()));
  } else if constexpr (Json<T>) {
    out += json::write(after);
  } else if constexpr (std::same_as<T, std::string>) {
    json::append_quoted(out, after);
  } else if constexpr (std::is_enum_v<T>) {
    json::append_quoted(out, name_of(after));
  } else if constexpr (std::same_as<T, bool>) {
    out += after ? "true" : "false";
  } else if constexpr (std::same_as<T, WallTime>) {
    write(out, {}, after.time_since_epoch());
  } else if constexpr (std::same_as<T, Millis>) {
    write(out, {}, after.count());
  } else {
    out += fmt::format_int(after).c_str();
  }
}

template <class Pointer>
auto required(const Pointer& part) -> decltype(*part) {
  if (!part) throw StoreError(StoreFault::damaged, "a record does not parse");
  return *part;
}

// JSON is assigned, not copied: a copy would share the memory of the patch.
template <class T>
void read(const json::Value& patch, T& value) {
  if constexpr (Described<T>) {
    const json::Object& members = required(patch.if_object());
    for_each_member<T>([&](auto member) {
      if (const json::Value* given = members.if_contains(member.name)) read(*given, value.*member.pointer);
    });
  } else if constexpr (Nullable<T>) {
    auto held = held_in(value);
    value = {};
    if (patch.is_null()) return;
    read(patch, held);
    if constexpr (requires { value.emplace(); }) {
      value = std::move(held);
    } else {
      value = std::make_shared<const decltype(held)>(std::move(held));
    }
  } else if constexpr (Vector<T>) {
    value.resize(required(patch.if_array()).size());
    for (std::size_t i = 0; i < value.size(); ++i) read(patch.get_array()[i], value[i]);
  } else if constexpr (std::same_as<T, Numbers>) {
    value.clear();
    for (const auto& member : required(patch.if_object()))
      read(member.value(), value[std::string(member.key())]);
  } else if constexpr (std::same_as<T, json::Value>) {
    value = patch;
  } else if constexpr (std::same_as<T, json::Object>) {
    value = required(patch.if_object());
  } else if constexpr (std::same_as<T, json::Array>) {
    value = required(patch.if_array());
  } else if constexpr (std::same_as<T, std::string>) {
    value = std::string_view(required(patch.if_string()));
  } else if constexpr (std::is_enum_v<T>) {
    value = required(named<T>(json::string_of(patch)));
  } else if constexpr (std::same_as<T, bool>) {
    value = required(patch.if_bool());
  } else if constexpr (std::same_as<T, WallTime>) {
    value = WallTime(Millis(required(patch.if_int64())));
  } else {
    value = T(required(patch.if_int64()));
  }
}

/// The rules take it for granted that a handoff does, so one that does not must not reach them.
bool holds_together(const Handoff& handoff) {
  for (std::size_t i = 0; i < handoff.attempts.size(); ++i) {
    if (handoff.attempts[i].number != static_cast<std::int64_t>(i) + 1) return false;
  }
  const bool answered = handoff.state == State::validated || handoff.state == State::consumed;
  if (handoff.result &&
      (handoff.result->attempt_number < 1 || handoff.result->attempt_number != std::ssize(handoff.attempts)))
    return false;
  return handoff.payer >= 0 && handoff.payer < std::ssize(handoff.askers) &&
         answered == handoff.result.has_value() &&
         (handoff.state == State::consumed) == !handoff.receipts.empty() &&
         (handoff.state == State::leased) == (handoff.active_attempt() != nullptr) && handoff.rest >= 0ms &&
         (!handoff.pruned || handoff.is_settled());
}

template <class Kind>
std::string patch_of(const Kind& before, const Kind& after) {
  thread_local std::string text;
  text.clear();
  write(text, before, after);
  return text == "{}" ? std::string() : packed(text);
}

}  // namespace

Place place_of(const Record& record) {
  return std::visit([]<class Kind>(const Kind& some) { return place_of<Kind>(some.key); }, record);
}

Record blank_at(Place place) {
  return boost::mp11::mp_with_index<std::variant_size_v<Record>>(place / places_of_a_kind, [&](auto kind) {
    return Record(std::variant_alternative_t<kind, Record>{.key = place % places_of_a_kind});
  });
}

std::string patch_between(const Record& before, const Record& after) {
  return std::visit([&]<class Kind>(const Kind& some) { return patch_of(std::get<Kind>(before), some); },
                    after);
}

void apply_patch(Record& record, std::string_view patch) {
  if (!patch.empty()) {
    const json::Glance members(unpacked(patch));
    std::visit([&](auto& some) { read(*members, some); }, record);
  }
  if (const auto* handoff = std::get_if<Handoff>(&record); handoff != nullptr && !holds_together(*handoff)) {
    throw StoreError(StoreFault::damaged, fmt::format("the parts of handoff '{}' contradict each other",
                                                      text::repaired(handoff->id)));
  }
}

std::size_t text_bytes_in(const Record& record) {
  return std::visit([](const auto& some) { return bytes_in(some); }, record);
}

RecordRow row_of(const Record& record) {
  return {place_of(record),
          std::visit([]<class Kind>(const Kind& some) { return patch_of(blank<Kind>(), some); }, record)};
}

Record record_in(const RecordRow& row) {
  Record record = blank_at(row.first - row.first % places_of_a_kind);
  apply_patch(record, row.second);
  if (place_of(record) != row.first) throw missing(row.first);
  return record;
}

EntryRow row_of(const JournalEntry& entry, SubjectKey about) {
  return {entry.sequence,
          about,
          entry.at,
          entry.caller,
          entry.action,
          packed(entry.subject),
          packed(json::write(entry.facts)),
          entry.trace.empty() ? std::string() : json::write(entry.trace),
          packed(entry.hash),
          packed(entry.chain_hash),
          entry.rest};
}

JournalEntry entry_in(EntryRow row) {
  const auto object_in = [](std::string_view text) {
    json::Value value = read_part(text);
    return value.is_object() ? std::move(value.get_object()) : json::Object();
  };
  return {row.sequence,
          row.at,
          std::move(row.caller),
          std::move(row.action),
          unpacked(row.subject),
          object_in(unpacked(row.facts)),
          object_in(row.trace),
          unpacked(row.hash),
          unpacked(row.chain_hash),
          std::move(row.rest)};
}

StoreError missing(Place place) {
  const SubjectKey subject = subject_at(place);
  const std::string_view kind = name_of(subject.kind);
  return {StoreFault::damaged,
          fmt::format("{} number {} is missing", kind.empty() ? "sum" : kind, subject.key)};
}

}  // namespace bailiff::state
