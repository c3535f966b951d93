#include <fcntl.h>
#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "cluster/certificates.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view authority_name = "authority";

fs::path file_of(const fs::path& folder, std::string_view name) {
  return (folder / fmt::format("{}.pem", name)).lexically_normal();
}

bool is_there(const fs::path& path) {
  std::error_code missing;
  return exists(symlink_status(path, missing));
}

std::vector<Member> members_in(const ClusterOptions& how) {
  if (how.servers.empty() && how.nodes.empty())
    return members_in({how.folder, {"server-1", "server-2"}, {"node-1", "node-2"}});
  std::vector<Member> members;
  members.reserve(how.servers.size() + how.nodes.size());
  for (const std::string& name : how.servers)
    members.push_back({std::string(text::trimmed(name)), MemberKind::server});
  for (const std::string& name : how.nodes)
    members.push_back({std::string(text::trimmed(name)), MemberKind::node});
  // Some file systems know no case.
  std::set<std::string> taken{std::string(authority_name)};
  for (const Member& member : members) {
    if (!cluster::is_member_name(member.name)) {
      throw Failure(
          Exit::bad_input,
          fmt::format(
              "'{}' cannot be a member's name. Use up to 63 ASCII letters and digits, with '.', '-' or '_' "
              "between them.",
              member.name));
    }
    if (!taken.insert(text::ascii_lower(member.name)).second)
      throw Failure(Exit::bad_input,
                    fmt::format("The name '{}' is taken. Give each member its own.", member.name));
    if (const fs::path file = file_of(how.folder, member.name); is_there(file)) {
      throw Failure(
          Exit::bad_input,
          fmt::format("{} is there already, so nothing was written. Name only the new members, with "
                      "--servers or --nodes.",
                      file.string()));
    }
  }
  return members;
}

void write_secret(const fs::path& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file && write(file.get(), content.data(), content.size()) == std::ssize(content) &&
      fsync(file.get()) == 0)
    return;
  const std::string why = system_message();
  if (file) unlink(path.c_str());
  throw Failure(Exit::bad_input,
                fmt::format("{}: cannot write it: {}. Choose another folder: bailiff cluster init DIR",
                            path.string(), why));
}

/// A second authority's members could not talk to them.
void check_has_no_members(const fs::path& folder) {
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".pem" || !cluster::load_credentials(entry.path())) continue;
    throw Failure(
        Exit::bad_input,
        fmt::format("{} is a member's file, and its {}.pem is not beside it. Put that back to add members, "
                    "or start a new cluster in another folder.",
                    entry.path().string(), authority_name));
  }
}

void make_folder(const fs::path& folder) {
  std::error_code reported_by_the_first_write;
  if (!create_directories(folder, reported_by_the_first_write)) return;
  permissions(folder, fs::perms::owner_all, reported_by_the_first_write);
  write_secret(folder / ".gitignore", "*\n");
}

}  // namespace

Exit init_cluster(const Options& options, const ClusterOptions& how) {
  const std::vector<Member> members = members_in(how);
  const fs::path authority = file_of(how.folder, authority_name);
  const WallTime now = SystemClock().now().wall;
  const auto report = [&](const fs::path& file, std::string_view name, std::string_view kind,
                          std::string_view advice) {
    const std::string path = text::repaired(file.string());
    options.json ? print_json(json::write(json::Object{{"file", path}, {"name", name}, {"kind", kind}}))
                 : print_line(fmt::format("Wrote {}: {}", path, advice));
  };
  if (!is_there(authority)) {
    check_has_no_members(how.folder);
    make_folder(how.folder);
    write_secret(authority, cluster::new_authority(now));
    report(authority, authority_name, "authority", "it can make more members, so keep it off the cluster");
  }
  for (const Member& member : members) {
    const auto content = cluster::new_member(authority, member, now);
    if (!content) throw Failure(Exit::bad_input, content.error().message);
    const fs::path file = file_of(how.folder, member.name);
    write_secret(file, *content);
    report(file, member.name, name_of(member.kind),
           member.kind == MemberKind::server ? "for one server's `bailiff serve --cluster-cert`"
                                             : "for one node's `bailiff node --cluster-cert`");
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
