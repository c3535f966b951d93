#include "api/mcp/mcp.hpp"

#include <fmt/core.h>

#include "api/mcp/tools.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::api::mcp {
namespace {

constexpr std::string_view modern_version = "2026-07-28";
constexpr std::array<std::string_view, 4> earlier_versions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                           "2024-11-05"};
constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr std::int64_t list_lifetime_ms = 3'600'000;

enum class Error {
  parse = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  header_mismatch = -32020,
  unknown_version = -32022
};

Reply error(int status, const json::Value& id, Error code, std::string_view words,
            json::Value data = nullptr) {
  json::Object details{{"code", static_cast<int>(code)}, {"message", words}};
  if (!data.is_null()) details["data"] = std::move(data);
  return {status, json::Object{{"jsonrpc", "2.0"}, {"id", id}, {"error", std::move(details)}}};
}

json::Object server_info() {
  return {{"name", "bailiff"}, {"version", BAILIFF_VERSION}};
}

json::Value success(const json::Value& id, bool is_modern, json::Object result) {
  if (is_modern) {
    result["resultType"] = "complete";
    result["_meta"].emplace_object()["io.modelcontextprotocol/serverInfo"] = server_info();
  }
  json::Object message{{"jsonrpc", "2.0"}, {"id", id}};
  message["result"] = std::move(result);
  return message;
}

bool is_earlier(std::string_view version) {
  return std::ranges::count(earlier_versions, version) > 0;
}

json::Array versions() {
  json::Array all(1, json::Value(modern_version));
  for (const std::string_view version : earlier_versions) all.emplace_back(version);
  return all;
}

/// A header's value that is not plain ASCII is written `=?base64?...?=`.
std::optional<std::string> decoded(const std::optional<std::string>& header) {
  constexpr std::string_view open = "=?base64?";
  constexpr std::string_view close = "?=";
  if (!header || header->size() < open.size() + close.size() || !header->starts_with(open) ||
      !header->ends_with(close))
    return header;
  return from_base64(header->substr(open.size(), header->size() - open.size() - close.size()));
}

class Request {
 public:
  Request(json::Value message, const Caller& caller, const std::optional<Headers>& headers,
          const Toolbox* own)
      : message_(std::move(message)), caller_(caller), headers_(headers), own_(own) {}

  Step read() {
    if (json::member(message_, "jsonrpc") != "2.0")
      return error(400, nullptr, Error::invalid_request, "Send one JSON-RPC 2.0 message at a time.");
    // This server asks nothing, so a response needs no more than a nod.
    if (json::find(message_, "result") != nullptr || json::find(message_, "error") != nullptr)
      return Reply{202};
    if (method_ == "notifications/cancelled") return Cancellation{json::member(params_, "requestId")};
    if (!method_.empty() && json::find(message_, "id") == nullptr) return Reply{202};
    if (method_.empty() || !(id_.is_string() || id_.is_number()))
      return error(400, nullptr, Error::invalid_request,
                   "A request needs a method, and an id that is a string or a number.");

    if (method_ == "initialize" && !names_its_version()) return initialize();
    if (auto refusal = is_modern() ? check_modern() : check_earlier()) return std::move(*refusal);
    if (method_ == "tools/call") return call();
    if (method_ == "tools/list")
      return cacheable({{"tools", own_ != nullptr ? tools_for(own_->tools) : tools_for(caller_)}});
    if (method_ == "ping" && !is_modern()) return Reply{200, success(id_, false, {})};
    if (method_ == "server/discover")
      return cacheable({{"supportedVersions", versions()},
                        {"capabilities", capabilities()},
                        {"instructions", instructions()}});
    return error(is_modern() ? 404 : 200, id_, Error::unknown_method,
                 "This server has tools, and no such method.");
  }

 private:
  [[nodiscard]] bool names_its_version() const { return json::find(meta_, version_key) != nullptr; }

  [[nodiscard]] bool is_modern() const {
    return names_its_version() || method_ == "server/discover" ||
           (headers_ && headers_->version == modern_version);
  }

  [[nodiscard]] std::string instructions() const {
    return own_ != nullptr ? own_->instructions : instructions_for(caller_);
  }

  /// Null unless it is offered.
  [[nodiscard]] const Operation* tool_named(const std::string& name) const {
    if (own_ != nullptr) {
      const auto tool = std::ranges::find(own_->tools, name, &Operation::name);
      return tool != own_->tools.end() ? &*tool : nullptr;
    }
    const Operation* operation = find_operation(name);
    return operation != nullptr && is_tool_for(caller_, *operation) ? operation : nullptr;
  }

  static json::Object capabilities() { return {{"tools", json::Object()}}; }

  [[nodiscard]] Reply unknown_version(const std::string& requested) const {
    return error(400, id_, Error::unknown_version, "This server does not speak that version of the protocol.",
                 {{"supported", versions()}, {"requested", text::repaired(requested)}});
  }

  [[nodiscard]] std::optional<Reply> check_earlier() const {
    if (!headers_ || !headers_->version || is_earlier(*headers_->version)) return std::nullopt;
    return unknown_version(*headers_->version);
  }

  [[nodiscard]] std::optional<Reply> check_modern() const {
    if (!json::member(meta_, version_key).is_string() || !json::member(meta_, capabilities_key).is_object())
      return error(400, id_, Error::invalid_params,
                   fmt::format("params._meta needs {} and {}.", version_key, capabilities_key));
    const std::string version = json::string_at(meta_, version_key);
    const auto mismatch = [this](std::string_view header) {
      return error(400, id_, Error::header_mismatch,
                   fmt::format("The header {} is missing, or differs from the body.", header));
    };
    if (headers_ && headers_->version != version) return mismatch("MCP-Protocol-Version");
    if (version != modern_version) return unknown_version(version);
    if (headers_ && headers_->method != method_) return mismatch("Mcp-Method");
    if (headers_ && method_ == "tools/call" && decoded(headers_->name) != json::string_at(params_, "name"))
      return mismatch("Mcp-Name");
    return std::nullopt;
  }

  [[nodiscard]] Reply initialize() const {
    const std::string wanted = json::string_at(params_, "protocolVersion");
    return {200, success(id_, false,
                         {{"protocolVersion", is_earlier(wanted) ? wanted : earlier_versions.front()},
                          {"capabilities", capabilities()},
                          {"serverInfo", server_info()},
                          {"instructions", instructions()}})};
  }

  // It is private because it depends on the token.
  [[nodiscard]] Reply cacheable(json::Object result) const {
    if (is_modern()) result.insert({{"ttlMs", list_lifetime_ms}, {"cacheScope", "private"}});
    return {200, success(id_, is_modern(), std::move(result))};
  }

  Step call() {
    const std::string name = json::string_at(params_, "name");
    const Operation* operation = tool_named(name);
    if (operation == nullptr)
      return error(200, id_, Error::invalid_params,
                   fmt::format("You have no tool '{}'. tools/list names yours.", text::head(name, 100)));
    const json::Value& given = json::member(params_, "arguments");
    if (!given.is_null() && !given.is_object())
      return error(200, id_, Error::invalid_params, "params.arguments must be an object.");
    return ToolCall{id_, is_modern(), operation, input_for(*operation, json::members(given), caller_)};
  }

  json::Value message_;
  const Caller& caller_;
  const std::optional<Headers>& headers_;
  const Toolbox* own_;
  const json::Value& id_ = json::member(message_, "id");
  const std::string method_ = json::string_at(message_, "method");
  const json::Value& params_ = json::member(message_, "params");
  const json::Value& meta_ = json::member(params_, "_meta");
};

}  // namespace

Step read(std::string_view text, const Caller& caller, const std::optional<Headers>& headers,
          const Toolbox* own) {
  // A tool's arguments are two levels down.
  auto message = json::parse(text::without_byte_order_mark(text), json::max_depth + 2);
  if (!message)
    return error(400, nullptr, Error::parse, fmt::format("In the message, {}.", message.error().reason));
  return Request(std::move(*message), caller, headers, own).read();
}

json::Value result_of(const ToolCall& call, Response response) {
  if (response.ok() && is_still_pending(*call.operation, response.body))
    response.body.as_object()["status"] = "pending";
  json::Object result;
  result["content"].emplace_array().emplace_back(
      json::Object{{"type", "text"}, {"text", json::write(response.body)}});
  result["isError"] = !response.ok();
  if (response.ok()) result["structuredContent"] = std::move(response.body);
  return success(call.id, call.is_modern, std::move(result));
}

json::Value too_large() {
  return error(413, nullptr, Error::invalid_request, request_too_large().detail).message;
}

}  // namespace bailiff::api::mcp
