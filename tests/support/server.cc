#include "support/server.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"

namespace oncepay::test {
namespace {

double NumberAfter(const std::string& text, const std::string& label) {
  const size_t at = text.find(label);
  return at == std::string::npos ? -1 : std::stod(text.substr(at + label.size(), 32));
}

}  // namespace

Server::Server(std::string database_url, const Strings& flags, Strings environment,
               const std::string& program)
    : arguments_(Strings{program, "serve", "--database-url", std::move(database_url), "--listen",
                         address(), "--admin-listen", absl::StrCat("127.0.0.1:", admin_port_),
                         "--migrate", "--auth=trusted-header", "--processor=sandbox"} +
                 flags),
      environment_(std::move(environment)) {
  if (std::erase(environment_, kNoDefaultCurrency) == 0)
    environment_.emplace_back("ONCEPAY_DEFAULT_CURRENCY=JPY");
  environment_.push_back(absl::StrCat("ONCEPAY_HTTP_LISTEN=127.0.0.1:", http_port_));
  Start();
}

void Server::Start() {
  program_ = std::make_unique<Background>(arguments_, environment_);
  program_->AwaitOutput(R"("message":"serving")");
}

int Server::Terminate() {
  program_->process().Signal(SIGTERM);
  return program_->process().Wait();
}

HttpResponse Server::Admin(std::string_view path) const {
  return Must(Fetch({.url = absl::StrCat("http://127.0.0.1:", admin_port_, path),
                     .deadline = absl::Now() + absl::Seconds(30)}));
}

void Server::AwaitReady() const {
  Await("readiness", [&] { return Admin("/readyz").status == 200; });
}

void Server::AwaitUnready(std::string_view cause) const {
  Await(absl::StrCat("unreadiness: ", cause), [&] {
    const HttpResponse response = Admin("/readyz");
    return response.status == 503 && absl::StrContains(response.body, cause);
  });
}

double Server::Metric(std::string_view series) const {
  const std::string body = Admin("/metrics").body;
  if (absl::StrContains(series, "account="))
    return NumberAfter(body, absl::StrCat("\n", series, " "));
  const std::string unlabelled = absl::StrReplaceAll(body, {{R"({account="stripe"})", ""},
                                                            {R"({account="sandbox"})", ""},
                                                            {R"(account="stripe",)", ""},
                                                            {R"(account="sandbox",)", ""}});
  return NumberAfter(unlabelled, absl::StrCat("\n", series, " "));
}

int64_t Server::Threads() const {
  return std::ranges::distance(std::filesystem::directory_iterator(
      absl::StrCat("/proc/", program_->process().pid(), "/task")));
}

int64_t Server::PeakMemoryBytes() const {
  return static_cast<int64_t>(NumberAfter(
             ReadFile(absl::StrCat("/proc/", program_->process().pid(), "/status")), "VmHWM:")) *
         1024;
}

}  // namespace oncepay::test
