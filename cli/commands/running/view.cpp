#include <csignal>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/processes.hpp"
#include "platform/text.hpp"
#include "runtime/page_server.hpp"

namespace bailiff::cli {
namespace {

/// It keeps the data folder between the page's calls, as a large board takes a while to make.
constexpr Millis longest_idle_hold = 2min;
/// Enough for a command that waits for the folder to take it.
constexpr Millis time_to_give_way = 100ms;

/// The browser outlives us, and has no part in our terminal.
void open_in_browser(const std::filesystem::path& page) {
  Variables variables = own_variables();
  auto program = find_program(variables["BROWSER"].empty() ? "xdg-open" : variables["BROWSER"], variables);
  if (!program) return;
  std::string url = "file://" + text::replaced(text::percent_encoded(page.string()), "%2F", "/");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {0, 1, 2}) posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, 3);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<char*, 3> arguments{program->data(), url.data(), nullptr};
  if (pid_t child = 0;
      posix_spawn(&child, program->c_str(), &files, &attributes, arguments.data(), environ) == 0)
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

/// Answers the page as any command would, so `run` and `serve` can come and go meanwhile.
class Viewing {
 public:
  Viewing(const Options& options, LocalIdentity identity)
      : options_(options), folder_(data_folder_of(options)), identity_(std::move(identity)) {}

  void step(PageServer& page) {
    for (PageServer::Call& call : page.take_calls(open_.empty() ? 20ms : 0ms)) {
      open_.emplace(++last_call_, std::move(call.respond));
      guarded([&] { send(call.operation, call.body); });
    }
    const auto now = std::chrono::steady_clock::now();
    if (!open_.empty()) {
      last_used_ = now;
      return guarded([this] { client_.value().step(); });
    }
    if (!client_ || !(client_->link().is_in_the_way() || now - last_used_ > longest_idle_hold)) return;
    client_.reset();
    std::this_thread::sleep_for(time_to_give_way);
  }

 private:
  using Marks = std::pair<ino_t, std::filesystem::file_time_type>;

  /// They change if the store is made anew, or the config is edited.
  [[nodiscard]] Marks marks() const {
    struct stat store{};
    stat(DataFolder::store_file(folder_).c_str(), &store);
    std::error_code gone;
    return {store.st_ino, last_write_time(config_file_of(options_).value_or(""), gone)};
  }

  void send(const std::string& operation, const json::Value& body) {
    if (const Marks now = marks(); !client_ || (open_.size() == 1 && now != opened_with_)) {
      client_.reset();
      opened_with_ = now;
      client_.emplace(link_to(find_existing_place(options_), identity_), [] {});
    }
    client_->send(operation, client_->keyed(operation, json::members(body)),
                  [this, number = last_call_](api::Response response) {
                    open_.extract(number).mapped()(std::move(response));
                  });
  }

  void guarded(const std::function<void()>& work) {
    try {
      explaining_failures(folder_, work);
    } catch (const Failure& failure) {
      client_.reset();
      for (const auto& [number, respond] : std::exchange(open_, {}))
        respond(api::refusal({Code::store_unavailable, failure.what()}));
    }
  }

  const Options& options_;
  std::filesystem::path folder_;
  Marks opened_with_;
  LocalIdentity identity_;
  std::optional<Client> client_;
  std::map<std::int64_t, api::Api::Respond> open_;
  std::int64_t last_call_ = 0;
  std::chrono::steady_clock::time_point last_used_;
};

void show_until_stopped(const Options& options, const Place& place) {
  const LocalIdentity identity{.name = "view", .role = Scope::manage, .transport = "http"};
  PageServer page(caller_of(identity));
  const std::filesystem::path way = DataFolder(place.runtime_options.folder).write_way_to(page.address());
  options.json ? print_json(json::write(json::Object{{"url", page.address()}}))
               : print_line("The board is at " + page.address() + " until you press Ctrl-C.");
  flush_output();
  open_in_browser(way);
  for (Viewing viewing(options, identity); !is_stop_asked();) viewing.step(page);
  std::error_code gone;
  remove(way, gone);
}

}  // namespace

Exit view(const Options& options) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input, "view is for a data folder. A server shows the board at its own address.");
  const Place place = find_existing_place(options);
  // A store that cannot be opened is told of here, and not in a browser.
  (void)call_once(place, "get_caller", {});
  (void)std::signal(SIGPIPE, SIG_IGN);
  try {
    explaining_failures(place.runtime_options.folder, [&] { show_until_stopped(options, place); });
  } catch (const api::CannotListen& error) {
    throw Failure(Exit::bad_input, error.what());
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
