#include "cli/connection.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output/terminal.hpp"
#include "json/document.hpp"
#include "json/yaml.hpp"
#include "persistence/postgres/url.hpp"
#include "persistence/store.hpp"
#include "platform/files.hpp"
#include "platform/http.hpp"
#include "platform/processes.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> stop_asked = false;

ServerAddress server_in(const Options& options) {
  std::vector<std::string> urls;
  for (const auto& part : text::split(options.server, ',')) {
    if (!host_of_url(urls.emplace_back(text::trimmed(part))))
      throw Failure(Exit::bad_input,
                    "--server takes a URL, such as http://127.0.0.1:7433, or several with commas between.");
  }
  const std::string token(text::trimmed(own_variables()["BAILIFF_TOKEN"]));
  if (token.empty() || text::printable(token) != token) {
    throw Failure(Exit::bad_input,
                  "--server needs a token in the variable BAILIFF_TOKEN. The server's first is in "
                  "admin.token in its data folder.");
  }
  return {std::move(urls), token, options.ca_file};
}

}  // namespace

std::optional<fs::path> config_file_of(const Options& options) {
  if (!options.config.empty()) return options.config;
  const auto found = find_config(fs::current_path());
  if (!found) return std::nullopt;
  // A config runs commands, and says where texts and keys are sent. Anyone can leave one in /tmp.
  struct stat file{};
  struct stat here{};
  if (lstat(found->c_str(), &file) == 0 && stat(".", &here) == 0 && file.st_uid != geteuid() &&
      file.st_uid != here.st_uid && file.st_uid != 0) {
    throw Failure(
        Exit::bad_input,
        fmt::format("The nearest config, {}, belongs to another user. If you trust it, pass --config {}",
                    found->string(), text::shell_word(found->string())));
  }
  return found->lexically_proximate(fs::current_path());
}

fs::path data_folder_of(const Options& options) {
  if (!options.data.empty()) return options.data;
  return config_file_of(options).value_or("").parent_path() / ".bailiff";
}

Place find_place(const Options& options, Dispatch dispatch) {
  if (!options.server.empty()) return {server_in(options)};
  RuntimeOptions runtime_options{.folder = data_folder_of(options), .dispatch = dispatch};
  if (const auto file = config_file_of(options)) {
    auto config = load_config(*file, options.encoding);
    if (!config) throw Failure(Exit::bad_input, config.error().message);
    runtime_options.config = std::move(*config);
  }
  return {std::nullopt, std::move(runtime_options)};
}

Place find_existing_place(const Options& options) {
  Place place = find_place(options);
  if (place.has_store()) return place;
  throw Failure(Exit::bad_input,
                fmt::format("There is no store in {}. `bailiff run` makes one; --data names another folder.",
                            place.runtime_options.folder.string()));
}

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_asked = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A file size limit is then a full disk like any other.
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

bool is_stop_asked() {
  return stop_asked;
}

void forget_stop_signal() {
  stop_asked = false;
}

void await_stop_signal(const std::function<void()>& meanwhile) {
  for (; !stop_asked; std::this_thread::sleep_for(100ms)) meanwhile();
}

void explaining_failures(const std::string& where, const std::function<void()>& work) {
  try {
    work();
  } catch (const StoreError& error) {
    const std::string message = fmt::format("The store in {} cannot be opened: {}.", where, error.what());
    if (error.is_salvageable()) {
      throw UnreadableStore(message + (is_postgres_url(where)
                                           ? " To save the rest, dump it, and run `bailiff restore --store`."
                                           : " To save the rest, run `bailiff backup`, and `bailiff restore` "
                                             "with --allow-damage."));
    }
    if (error.fault() == StoreFault::damaged) {
      if (is_postgres_url(where)) throw UnreadableStore(message + " Restore the database from a backup.");
      throw UnreadableStore(
          fmt::format("{} {} a backup back with `bailiff restore FILE --replace`; or remove the folder to "
                      "start afresh, which asks every question again.",
                      message,
                      files::has_content(DataFolder::store_file(where))
                          ? "If only an index is damaged, `bailiff check --repair` mends it. Otherwise bring"
                          : "Bring"));
    }
    throw Failure(error.fault() == StoreFault::newer_format ? Exit::bad_input : Exit::unfinished, message);
  } catch (const OtherRoutes& error) {
    throw Failure(Exit::bad_input, error.what());
  } catch (const std::system_error& error) {
    throw Failure(Exit::bad_input,
                  fmt::format("The data folder cannot be used: {}. Mend that, or name another with --data.",
                              error.what()));
  }
}

std::unique_ptr<Link> link_to(Place place, const LocalIdentity& identity) {
  (void)texts_of(identity.grants);
  return place.server ? link_to_server(*place.server)
                      : link_to_folder(std::move(place.runtime_options), identity, notify);
}

void with_client(Place place, const LocalIdentity& identity, const std::function<void(Client&)>& work) {
  catch_stop_signals();
  explaining_failures(place.runtime_options.folder.string(), [&] {
    Client client(link_to(std::move(place), identity), [&] {
      if (stop_asked) throw Failure(Exit::interrupted, "Stopped. The same command goes on from here.");
    });
    work(client);
  });
}

json::Value body_of(api::Response response) {
  if (response.ok()) return std::move(response.body);
  const bool is_ours = response.status < 500 && response.status != http_status(Code::overloaded);
  throw Failure(is_ours ? Exit::bad_input : Exit::unfinished, json::string_at(response.body, "detail"));
}

json::Value call_once(Place place, std::string_view operation, json::Object body) {
  json::Value reply;
  with_client(std::move(place), {}, [&](Client& client) {
    reply = body_of(client.call(operation, client.keyed(operation, std::move(body))));
  });
  return reply;
}

void for_each_listed(Client& client, std::string_view operation, std::string_view list, json::Object filter,
                     const std::function<bool(const json::Value&)>& take) {
  do {
    const json::Value page = body_of(client.call(operation, filter));
    for (const json::Value& item : json::elements(json::member(page, list))) {
      if (!take(item)) return;
    }
    filter["cursor"] = json::member(page, "next_cursor");
  } while (!filter["cursor"].is_null());
}

json::Array whole_list(const Options& options, std::string_view operation, std::string_view list,
                       const json::Object& filter) {
  json::Array items;
  const auto keep = [&](const json::Value& item) {
    items.push_back(item);
    return true;
  };
  if (Place place = find_place(options); place.has_store()) {
    with_client(std::move(place), {},
                [&](Client& client) { for_each_listed(client, operation, list, filter, keep); });
  }
  return items;
}

std::string as_text(const std::string& argument) {
  if (text::first_invalid(argument))
    throw Failure(Exit::bad_input,
                  fmt::format("The argument {} is not UTF-8 text. Use a UTF-8 terminal.", argument));
  return argument;
}

json::Value text_or_null(const std::optional<std::string>& argument) {
  return argument ? json::Value(as_text(*argument)) : json::Value();
}

json::Array texts_of(const std::vector<std::string>& arguments) {
  for (const auto& argument : arguments) (void)as_text(argument);
  return json::array_of(arguments);
}

json::Value value_of(const Options& options, std::string_view option, const std::string& argument) {
  std::vector<json::Document> documents;
  if (argument.starts_with('@')) {
    auto read = json::read_documents(argument.substr(1), options.encoding);
    if (!read) throw Failure(Exit::bad_input, read.error().message);
    documents = std::move(*read);
  } else if (auto value = json::parse(as_text(argument))) {
    return std::move(*value);
  } else {
    auto read = json::parse_yaml(argument);
    if (!read) throw Failure(Exit::bad_input, fmt::format("{}: {}.", option, read.error().reason));
    documents = std::move(*read);
  }
  if (documents.size() != 1)
    throw Failure(Exit::bad_input,
                  fmt::format("{} takes one value in JSON or YAML, such as '{{a: 1}}', or @FILE.", option));
  return std::move(documents.front().value);
}

}  // namespace bailiff::cli
