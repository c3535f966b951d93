#include "runtime/actor_runtime.hpp"

#include "adapters/secrets.hpp"
#include "cluster/membership.hpp"
#include "cluster/tls_network.hpp"
#include "messages/actors/actor.hpp"
#include "persistence/postgres/helm.hpp"
#include "persistence/postgres/tables.hpp"
#include "persistence/postgres/url.hpp"
#include "persistence/sqlite/tables.hpp"
#include "platform/text.hpp"
#include "runtime/actor_host.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

/// What a server with `--fault` has beside the rest.
struct Injection {
  Injection(const std::vector<PlannedFault>& plan, Processes& processes, Http& http)
      : faults(plan),
        routes(faults, thread, "route", processes, http),
        consumers(faults, thread, "consumer", processes, http) {}

  PlannedFaults faults;
  ThreadExecutor thread;
  CallsWithFaults routes;
  CallsWithFaults consumers;
};

std::unique_ptr<Store> store_in(std::unique_ptr<state::Tables> tables, Injection* injection) {
  if (injection == nullptr) return std::make_unique<Store>(std::move(tables));
  return std::make_unique<StoreWithFaults>(injection->faults, std::move(tables));
}

/// A damaged index can hide a verdict, and its question would be asked again. A file too large to read at
/// every start is not looked at.
void check_structure(Store& store, sqlite::Database& file) {
  constexpr std::int64_t largest_checked_bytes = std::int64_t{64} << 20;
  if (file.integer("PRAGMA page_count") * file.integer("PRAGMA page_size") > largest_checked_bytes) return;
  std::vector<std::string> faults;
  store.read_together([&] { faults = store.structural_faults(false); });
  if (!faults.empty())
    throw StoreError(StoreFault::damaged, text::head(text::replaced(faults.front(), "\n", " "), 200));
}

// A slip in the URL must not start an empty store, which would ask everything again and replace admin.token.
std::unique_ptr<Store> open_shared_store(const DataFolder& folder, const std::string& url,
                                         Injection* injection, Random& random) {
  const auto known_url = DataFolder::store_elsewhere(folder.path());
  std::optional<std::string> known_id = folder.id_elsewhere();
  if (!known_url && folder.has_store_file()) {
    if (sqlite::Tables own(folder.prepare_store_file(), random); own.head().sequence > 0)
      known_id = own.identity().id;
  }
  try {
    auto store = store_in(std::make_unique<postgres::Tables>(url, random, known_id), injection);
    folder.note_store_elsewhere(without_password(url), store->identity().id);
    return store;
  } catch (const postgres::Tables::OtherStore&) {
    const std::string remedy =
        known_url
            ? fmt::format("That was last at {}. Correct --store, or remove {} to go on with this database",
                          *known_url, folder.elsewhere_file().string())
            : "That is in SQLite. Move it with `bailiff store copy`, or name a new folder with --data";
    throw StoreError(StoreFault::unavailable,
                     fmt::format("the database does not hold the store of {}, and was left untouched. {}",
                                 folder.path().string(), remedy));
  }
}

std::unique_ptr<Store> open_store(const DataFolder& folder, const RuntimeOptions& runtime_options,
                                  Injection* injection, Random& random) {
  if (runtime_options.shared_store)
    return open_shared_store(folder, runtime_options.shared_store->url, injection, random);
  if (const auto url = DataFolder::store_elsewhere(folder.path())) {
    throw StoreError(
        StoreFault::unavailable,
        fmt::format("it is in PostgreSQL, and no server is running in this folder. Start one with "
                    "`bailiff serve --store {}`, or name one with --server",
                    text::shell_word(*url)));
  }
  using enum sqlite::Tables::IfEmpty;
  auto tables = std::make_unique<sqlite::Tables>(folder.prepare_store_file(), random, "",
                                                 folder.has_had_a_store() ? refuse : create);
  sqlite::Database& file = tables->database();
  auto store = store_in(std::move(tables), injection);
  if (runtime_options.dispatch != Dispatch::none) check_structure(*store, file);
  return store;
}

/// What a server in a cluster has beside the rest.
struct ClusterPost {
  ClusterPost(const RuntimeOptions& runtime_options, Random& random)
      : self{cluster::host_name(), random.hex(16)} {
    if (const auto& port = runtime_options.cluster_port) {
      network = std::make_unique<cluster::TlsNetwork>(port->credentials);
      const std::string bound = network->bind(port->listen);
      self.name = port->credentials.self.name;
      self.address = port->address.empty() ? bound : port->address;
    }
    if (const auto& shared = runtime_options.shared_store) {
      helm = make_postgres_helm(shared->url);
      self.tenure = shared->tenure;
    }
  }

  Occupant self;
  std::unique_ptr<cluster::TlsNetwork> network;
  std::unique_ptr<Helm> helm;
  ThreadExecutor helm_thread;
};

}  // namespace

struct ActorRuntime::Parts {
  Parts(const DataFolder& folder, const RuntimeOptions& runtime_options)
      : injection(runtime_options.faults.empty()
                      ? nullptr
                      : std::make_unique<Injection>(runtime_options.faults, processes, http)),
        store(open_store(folder, runtime_options, injection.get(), random)),
        post(runtime_options.cluster_port || runtime_options.shared_store
                 ? std::make_unique<ClusterPost>(runtime_options, random)
                 : nullptr),
        environment{clock,
                    random,
                    *store,
                    store_thread,
                    metrics,
                    runtime_options.config.routes,
                    {},
                    runtime_options.dispatch,
                    runtime_options.config.consumers},
        event_types(runtime_options.config.event_types),
        webhooks(runtime_options.config.webhooks) {
    folder.note_that_it_has_a_store();
    store_thread.post([] { pthread_setname_np(pthread_self(), "store"); });
    store_thread.share(pool_of(host.actors));
    environment.listens = runtime_options.listens;
    environment.shares_store = runtime_options.shared_store.has_value();
    if (runtime_options.cluster_port) environment.member_name = post->self.name;
    const Variables variables = own_variables();
    for (Webhook& webhook : webhooks) webhook.secret = secret_in(variables, webhook.secret_env);
    if (injection) {
      environment.connect_routes(injection->routes, injection->routes, variables);
      environment.connect_consumers(injection->consumers, injection->consumers, variables);
    } else {
      environment.connect_routes(processes, http, variables);
      environment.connect_consumers(processes, http, variables);
    }
    // Only a server can take the reviews that a notice asks for.
    for (const Notice& notice : runtime_options.config.notices) {
      if (runtime_options.listens) environment.connect_notice(notice, processes, http, variables);
    }
    root = spawn_root(host.actors, environment);
    end_process_if_it_dies(root);
    if (post) {
      membership.emplace(host.actors, caf::actor_cast<caf::actor>(root),
                         cluster::Candidacy{clock, post->self, post->helm.get(), &post->helm_thread},
                         post->network.get());
    }
  }

  SystemClock clock;
  SystemRandom random;
  SystemProcesses processes;
  SystemHttp http;
  std::unique_ptr<Injection> injection;
  std::unique_ptr<Store> store;
  std::unique_ptr<ClusterPost> post;
  ThreadExecutor store_thread;
  Metrics metrics;
  Environment environment;
  rules::EventTypes event_types;
  std::vector<Webhook> webhooks;
  ActorHost host;
  RootHandle root;
  std::optional<cluster::Membership> membership;
  bool has_warned = false;
};

ActorRuntime::ActorRuntime(const DataFolder& folder, const RuntimeOptions& runtime_options)
    : parts_(std::make_unique<Parts>(folder, runtime_options)) {}

ActorRuntime::~ActorRuntime() {
  stop(0ms);
}

void ActorRuntime::stop(Millis patience) {
  tell(parts_->root, Stop{patience});
  parts_->host.actors.await_all_actors_done();
  // These threads hold handles to actors, which must not outlive the actor system.
  if (parts_->injection) parts_->injection->thread.finish();
  if (parts_->post && parts_->post->network) parts_->post->network->finish();
  if (parts_->post) parts_->post->helm_thread.finish();
  for (const auto& adapter : parts_->environment.adapters) adapter->finish();
  parts_->processes.wait_until_idle();
  parts_->http.finish();
  // Only to spare the next start some work. A successor in a cluster does not wait for that.
  if (!parts_->environment.shares_store) {
    parts_->store_thread.post([&store = *parts_->store] {
      try {
        store.file();
      } catch (const StoreError& error) {
        log::warn("the records were not filed, which the next start makes up for: {}", error.what());
      }
    });
  }
  parts_->store_thread.finish();
  if (const auto lost = parts_->environment.in_hand->size();
      lost > 0 && !std::exchange(parts_->has_warned, true))
    log::warn("replies that had arrived could not be stored, and their questions will be asked again: {}",
              lost);
}

Pool& ActorRuntime::pool() {
  return pool_of(parts_->host.actors);
}

void ActorRuntime::admit_members(api::Api& api, Executor& executor) {
  if (!parts_->membership || !parts_->post->network) return;
  parts_->membership->open(api, executor);
  parts_->post->network->accept(
      [&membership = *parts_->membership](WireNews news) { membership.receive(std::move(news)); });
}

const std::string& ActorRuntime::cluster_address() const {
  static const std::string none;
  return parts_->post ? parts_->post->self.address : none;
}

std::optional<Occupant> ActorRuntime::active_other() const {
  return parts_->membership ? parts_->membership->other() : std::nullopt;
}

void ActorRuntime::send(Call call) {
  tell(parts_->root, Incoming{std::move(call)});
}

const StoreIdentity& ActorRuntime::identity() const {
  return parts_->store->identity();
}

api::Services ActorRuntime::services() {
  api::Services services{*this,
                         parts_->clock,
                         parts_->random,
                         parts_->metrics,
                         parts_->environment.consumers,
                         parts_->event_types,
                         parts_->environment.routes,
                         parts_->webhooks};
  services.last_words = parts_->environment.last_words;
  if (parts_->membership) services.peers = &*parts_->membership;
  return services;
}

}  // namespace bailiff
