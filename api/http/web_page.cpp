#include "api/http/web_page.hpp"

namespace bailiff::api {
namespace {

struct WebFile {
  std::string_view name;
  std::string_view content;
};

/// The files of web/, put here by the build.
constexpr std::array files{
#include "web_files.inc"
};

// With no way to turn a string into markup, users' text can only ever be text.
constexpr std::string_view guards =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n";

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<HttpReply> web_file(std::string_view path) {
  constexpr std::string_view folder = "/web/";
  if (path != "/" && !path.starts_with(folder)) return std::nullopt;
  const auto file =
      std::ranges::find(files, path == "/" ? "index.html" : path.substr(folder.size()), &WebFile::name);
  if (file == files.end()) return std::nullopt;
  return HttpReply{200, std::string(file->content), type_of(file->name), std::string(guards)};
}

}  // namespace bailiff::api
