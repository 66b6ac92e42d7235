#include "processing/visit.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "adapters/payer_urls.h"
#include "payments/queries.h"

namespace oncepay {
namespace {

constexpr std::string_view kLayout = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>$0</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 28rem; margin: 4rem auto; padding: 0 1rem }
label { display: block; margin: .4rem 0 }
fieldset { margin-bottom: 1rem }
button { font: inherit; padding: .6rem 1.4rem; margin-right: .5rem }
</style>
<h1>$0</h1>
$1
</html>)";

}  // namespace

std::optional<Visit> Visit::Of(const RestRequest& request, std::string_view page_path) {
  const auto [path, query] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(request.target, absl::MaxSplits('?', 1)));
  if (path.size() > limits::kName || !std::ranges::all_of(path, absl::ascii_isgraph))
    return std::nullopt;
  Visit visit{.is_post = request.method == "POST"};
  std::tie(visit.attempt_id, visit.token) = std::pair<std::string, std::string>(
      absl::StrSplit(path.substr(page_path.size()), absl::MaxSplits('/', 1)));
  visit.form = absl::StripAsciiWhitespace(visit.is_post ? request.body : query);
  return visit;
}

bool VisitedAttempt::AwaitsPayer() const {
  return payment.has_next_action() && absl::Now() < ToTime(payment.next_action().expire_time());
}

absl::StatusOr<std::optional<VisitedAttempt>> FindVisited(Session& session,
                                                          const std::string& reference) {
  ABSL_ASSIGN_OR_RETURN(const auto found, FindByReference(session, "", {reference}));
  if (found.empty()) return std::nullopt;
  const Referenced& attempt = found.begin()->second;
  ABSL_ASSIGN_OR_RETURN(pb::Payment payment,
                        GetPayment(session, attempt.payment.first, attempt.payment.second));
  if (payment.return_url().empty()) return std::nullopt;
  return VisitedAttempt{attempt.payment,
                        AsOnlyAttempt(std::move(payment), IndexOfAttempt(attempt.attempt_id))};
}

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"\"", "&quot;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

RestResponse Html(int status, std::string_view heading, std::string_view content) {
  return {status,
          "text/html; charset=utf-8",
          absl::Substitute(kLayout, heading, content),
          {{"Referrer-Policy", "no-referrer"},
           {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"}}};
}

RestResponse NoSuchPayment() { return Html(404, "No such payment", "<p>Check the address.</p>"); }

RestResponse BackToShop(const pb::Payment& payment) {
  RestResponse response = Html(303, "Back to the shop", "");
  response.headers.emplace_back("Location", ShopUrlOf(payment));
  return response;
}

}  // namespace oncepay
