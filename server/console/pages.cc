#include "console/pages.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

constexpr std::string_view kConsolePath = "/console/";
// Each has a hash of its content in its name.
constexpr std::string_view kAssetsPath = "/console/assets/";

// By name. Each asset is there compressed too, with .gz added.
using Files = std::map<std::string, std::string, std::less<>>;

// The build and an installation both have them there.
Files ReadConsoleFiles() {
  namespace fs = std::filesystem;
  Files files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(
           fs::read_symlink("/proc/self/exe").parent_path() / "../share/oncepay/console", absent)) {
    std::ifstream file(entry.path(), std::ios::binary);
    files[entry.path().filename()].assign(std::istreambuf_iterator<char>(file), {});
  }
  return files;
}

absl::Status NoSuchFile(std::string_view message) {
  return CallerError(absl::StatusCode::kNotFound, "PATH_NOT_FOUND", message);
}

absl::StatusOr<RestResponse> Asset(const Files& files, const RestRequest& request) {
  const std::string name(request.target.substr(kAssetsPath.size()));
  if (!files.contains(name) || !files.contains(name + ".gz"))
    return NoSuchFile("The console has no such file. Reload the page.");
  const bool compresses = absl::StrContains(request.Header("accept-encoding"), "gzip");
  RestResponse response{.content_type = name.ends_with(".css")   ? "text/css"
                                        : name.ends_with(".svg") ? "image/svg+xml"
                                                                 : "text/javascript",
                        .body = files.at(compresses ? name + ".gz" : name),
                        .headers = {{"Vary", "Accept-Encoding"}},
                        .is_lasting_file = true};
  if (compresses) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

absl::StatusOr<RestResponse> Index(const Files& files, const std::string& public_path,
                                   const SignInOptions& options, const IssuerEndpoints& issuer) {
  const auto page = files.find("index.html");
  if (page == files.end()) return NoSuchFile("This installation lacks share/oncepay/console.");
  const nlohmann::json settings = {{"issuer", options.issuer},
                                   {"client_id", options.client_id},
                                   {"authorization_endpoint", issuer.authorization},
                                   {"token_endpoint", issuer.token},
                                   // Browsers have their own ideas of some.
                                   {"codes_by_decimals", kCodesByDecimals}};
  return RestResponse{
      .content_type = "text/html; charset=utf-8",
      .body = absl::StrReplaceAll(
          page->second, {{"$base", absl::StrCat(public_path, kConsolePath)},
                         {"$settings", absl::StrReplaceAll(settings.dump(), {{"<", "\\u003c"}})}}),
      .headers = {{"Content-Security-Policy",
                   absl::StrCat("default-src 'none'; script-src 'self'; style-src 'self'; img-src "
                                "'self'; base-uri 'self'; "
                                // The XLSX library compresses in workers.
                                "worker-src blob:; "
                                "form-action 'none'; frame-ancestors 'none'; connect-src 'self'",
                                issuer.token.empty() ? "" : " ",
                                issuer.token.substr(0, issuer.token.find('?')))},
                  {"Referrer-Policy", "no-referrer"}}};
}

}  // namespace

std::vector<WebHandler> ConsolePages(const std::string& public_path, const SignInOptions& options,
                                     const SignIn* sign_in) {
  const auto files = std::make_shared<const Files>(ReadConsoleFiles());
  const auto redirect = [public_path](const RestRequest& /*request*/, Reply<RestResponse> reply) {
    reply(RestResponse{.status = 302,
                       .content_type = "text/plain",
                       .headers = {{"Location", absl::StrCat(public_path, kConsolePath)}}});
  };
  return {{"/", {"GET"}, redirect},
          {"/console", {"GET"}, redirect},
          {kAssetsPath,
           {"GET"},
           [files](const RestRequest& request, Reply<RestResponse> reply) {
             reply(Asset(*files, request));
           }},
          {kConsolePath, {"GET"}, [=](const RestRequest& /*request*/, Reply<RestResponse> reply) {
             reply(Index(*files, public_path, options,
                         sign_in != nullptr ? sign_in->endpoints() : IssuerEndpoints()));
           }}};
}

}  // namespace oncepay
