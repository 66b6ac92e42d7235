#include "processing/redirect_pages.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "adapters/payer_urls.h"
#include "processing/inbox.h"
#include "processing/visit.h"

namespace oncepay {
namespace {

constexpr std::string_view kSubmit = "document.forms[0].submit()";

using Visited = std::optional<VisitedAttempt>;

// Calls `then(visit, attempt, reply)` if the visitor has the attempt's token.
template <typename Then>
WebHandler SealedPage(std::string_view path, Readers& readers, Then then) {
  const auto serve = [path, &readers, then](const RestRequest& request, Reply<RestResponse> reply) {
    const std::optional<Visit> parsed = Visit::Of(request, path);
    if (!parsed) return reply(NoSuchPayment());
    readers.Submit<Visited>(
        NobodyCalling(path),
        [id = parsed->attempt_id](Session& session) { return FindVisited(session, id); },
        [then, visit = *parsed,
         reply = std::move(reply)](const absl::StatusOr<Visited>& found) mutable {
          if (!found.ok()) return reply(found.status());
          const Visited& visited = *found;
          if (!visited || !SecretsAreEqual(visit.token, PayerSealOf(visited->payment)))
            return reply(NoSuchPayment());
          then(visit, *visited, std::move(reply));
        });
  };
  return {path, {"GET", "POST"}, serve};
}

// From what is stored, so that no visitor can have it post anything else.
RestResponse FormFor(const VisitedAttempt& visited) {
  if (!visited.AwaitsPayer()) return BackToShop(visited.payment);
  const std::string& url = visited.payment.next_action().redirect_url();
  if (!absl::StrContains(url, kPostPath)) return NoSuchPayment();
  std::string html;
  for (const auto& [name, value] : DecodeForm(url.substr(url.find('#') + 1))) {
    html += html.empty() ? absl::StrCat(R"(<form method="post" action=")", Escaped(value), "\">\n")
                         : absl::StrCat(R"(<input type="hidden" name=")", Escaped(name),
                                        R"(" value=")", Escaped(value), "\">\n");
  }
  RestResponse response =
      Html(200, "On to your bank",
           absl::StrCat(html, "<button>Continue</button></form><script>", kSubmit, "</script>"));
  absl::StrAppend(&response.headers.back().second, "; script-src 'sha256-",
                  absl::Base64Escape(Sha256(kSubmit)), "'");
  return response;
}

Task<absl::StatusOr<std::vector<Notification>>> Resume(AccountDirectory::Client client,
                                                       absl::Duration timeout, Visit visit) {
  if (client == nullptr || !client->is_proven())
    co_return absl::UnavailableError("this replica cannot reach its account");
  const Context context =
      client->NewContext(absl::Now() + timeout, visit.attempt_id, Throttle::Rank::kCheckout);
  const Form brought = DecodeForm(visit.form);
  co_return co_await client->adapter().Resume(context, brought);
}

}  // namespace

WebHandler PostPage(Readers& readers) {
  return SealedPage(kPostPath, readers,
                    [](const Visit& /*visit*/, const VisitedAttempt& visited,
                       Reply<RestResponse> reply) { reply(FormFor(visited)); });
}

WebHandler ReturnPage(const Processing& processing, Readers& readers) {
  return SealedPage(
      kReturnPath, readers,
      [&](const Visit& visit, const VisitedAttempt& visited, Reply<RestResponse> reply) {
        // What a late payer brings is not passed on, so it holds no money.
        if (!visited.AwaitsPayer()) return reply(BackToShop(visited.payment));
        const AccountDirectory& accounts = processing.accounts;
        Spawn(Resume(accounts.Find(visited.payment.account()), accounts.options().timeout, visit),
              [&, payment = visited.payment,
               reply = std::move(reply)](absl::StatusOr<std::vector<Notification>> heard) mutable {
                if (!heard.ok())
                  return reply(Html(503, "Your payment is not finished",
                                    "<p>Reload this page in a moment.</p>"));
                readers.Submit<RestResponse>(
                    NobodyCalling(kReturnPath),
                    [&processing, payment,
                     words = *std::move(heard)](Session& session) -> absl::StatusOr<RestResponse> {
                      ABSL_RETURN_IF_ERROR(session.Transact([&] {
                        return StoreNotifications(session, processing.jobs, payment.account(),
                                                  words);
                      }));
                      return BackToShop(payment);
                    },
                    std::move(reply));
              });
      });
}

}  // namespace oncepay
