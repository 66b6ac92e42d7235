#include "processor/stripe/client.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr std::string_view kVersion = "2026-12-16.endive";
constexpr int kMostPages = 100;

// As Stripe counts its limits: the method, and the path without its id.
std::string EndpointOf(std::string_view method, std::string_view path) {
  std::vector<std::string_view> parts = absl::StrSplit(path, '/');
  if (parts.size() > 1) parts[1] = "";
  return absl::StrCat(method, " ", absl::StrJoin(parts, "/"));
}

StripeAnswer Send(const StripeClient& client, const char* method, std::string_view path, Form form,
                  std::string_view key = "", absl::Time send_by = absl::InfiniteFuture()) {
  const Errand& errand = client.errand;
  // A little at a time, so that a shutdown need not wait.
  while (!client.throttle.Acquire(client.priority, EndpointOf(method, path),
                                  absl::Now() + absl::Milliseconds(500))) {
    if (errand.abandon || absl::Now() >= errand.deadline)
      return {.error = "the request's turn under the processor's rate did not come"};
  }
  if (absl::Now() >= send_by) return {.error = "the request's turn came too late"};

  const StripeOptions options = client.access.options();
  HttpRequest request{.url = absl::StrCat(absl::StripSuffix(options.url, "/"), "/v1/", path),
                      .post = !key.empty(),
                      .method = method,
                      .form = std::move(form),
                      .headers = {"Authorization: Bearer " + options.api_key,
                                  absl::StrCat("Stripe-Version: ", kVersion)},
                      .deadline = errand.deadline,
                      .abandon = &errand.abandon};
  if (request.post) request.headers.push_back(absl::StrCat("Idempotency-Key: ", key));
  const absl::StatusOr<HttpResponse> response = Fetch(request);
  StripeAnswer answer = ReadStripeAnswer(response);
  // A lock time-out concerns one object, and says nothing of the rate.
  if (answer.http_status == 429 && answer.code != "lock_timeout")
    client.throttle.NoteRefusal(absl::Now());
  if (answer.http_status == 401) client.access.NoteRefusedKey();
  if (response.ok()) {
    Log(answer.ok() ? Level::kDebug : Level::kInfo, "the processor answered",
        {{"resource_id", client.resource_id},
         {"answer", answer.error},
         {"processor_request_id",
          std::string_view(response->request_id).substr(0, limits::kName)}});
  }
  return answer;
}

}  // namespace

StripeAnswer StripeClient::Get(std::string_view path, Form query) const {
  return Send(*this, "GET", path, std::move(query));
}

StripeAnswer StripeClient::Post(std::string_view path, Form form, std::string_view idempotency_key,
                                absl::Time send_by) const {
  return Send(*this, "POST", path, std::move(form), idempotency_key, send_by);
}

StripeAnswer StripeClient::Delete(std::string_view path) const {
  return Send(*this, "DELETE", path, {});
}

absl::StatusOr<std::vector<StripeObject>> StripeClient::List(std::string_view path,
                                                             const Form& filters) const {
  std::vector<StripeObject> all;
  for (int page = 0; page < kMostPages; ++page) {
    Form query = filters;
    query.emplace_back("limit", "100");
    if (!all.empty()) query.emplace_back("starting_after", all.back().id);
    StripeAnswer list = Get(path, std::move(query));
    if (!list.ok()) return list.ToStatus();
    std::ranges::move(list.items, std::back_inserter(all));
    if (!list.has_more) return all;
  }
  return absl::UnavailableError(absl::StrCat("the PaymentIntent has too many ", path));
}

}  // namespace oncepay
