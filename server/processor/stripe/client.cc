#include "processor/stripe/client.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr std::string_view kVersion = "2026-12-16.endive";
constexpr int kMostPages = 100;

// A GET if there is no key.
StripeAnswer Send(const StripeClient& client, std::string_view path, Form form,
                  std::string_view key) {
  const Errand& errand = client.errand;
  HttpRequest request{.url = absl::StrCat(absl::StripSuffix(client.options.url, "/"), "/v1/", path),
                      .post = !key.empty(),
                      .form = std::move(form),
                      .headers = {"Authorization: Bearer " + client.options.api_key,
                                  absl::StrCat("Stripe-Version: ", kVersion)},
                      .deadline = errand.deadline,
                      .abandon = &errand.abandon};
  if (request.post) request.headers.push_back(absl::StrCat("Idempotency-Key: ", key));
  // A little at a time, so that a shutdown need not wait.
  while (!client.throttle.Acquire(client.priority, absl::Now() + absl::Milliseconds(500))) {
    if (errand.abandon || absl::Now() >= errand.deadline)
      return {.error = "the request's turn under --processor-rate did not come"};
  }
  const absl::StatusOr<HttpResponse> response = Fetch(request);
  StripeAnswer answer = ReadStripeAnswer(response);
  if (answer.http_status == 429) client.throttle.NoteRefusal(absl::Now());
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
  return Send(*this, path, std::move(query), "");
}

StripeAnswer StripeClient::Post(std::string_view path, Form form,
                                std::string_view idempotency_key) const {
  return Send(*this, path, std::move(form), idempotency_key);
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
