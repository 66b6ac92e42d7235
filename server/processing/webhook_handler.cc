#include "processing/webhook_handler.h"

#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "processing/inbox.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr std::string_view kWebhookPaths = "/processors/";

absl::Status NoSuchPath() {
  return CallerError(absl::StatusCode::kNotFound, "ACCOUNT_NOT_FOUND",
                     "No account takes webhooks at this path.");
}

absl::StatusOr<ProcessorCredentials> CredentialsOf(const AccountDirectory& accounts,
                                                   const std::string& processor,
                                                   const std::string& name,
                                                   const FlagCredentials& of_flags) {
  const std::optional<Account> row = accounts.RowOf(name);
  if (row && row->processor != processor) return NoSuchPath();
  if (const AccountDirectory::Client client = accounts.Find(name)) return client->credentials();
  if (ProcessorCredentials given = of_flags(processor);
      name == processor && !given.webhook_secrets.empty())
    return given;
  if (!row || !row->is_added()) return NoSuchPath();
  return CallerError(absl::StatusCode::kUnavailable, "PROCESSOR_NOT_CONFIGURED",
                     "This replica lacks the --secrets-key of that account.");
}

// A word that a card has been saved may not say which. If the processor is slow to, a job asks
// later.
Task<std::vector<Notification>> Described(AccountDirectory::Client client,
                                          std::vector<Notification> all) {
  const absl::Time deadline = absl::Now() + absl::Seconds(3);
  for (Notification& one : all) {
    auto* seen = std::get_if<SeenAttempt>(&one.word);
    if (seen == nullptr || seen->outcome.state != Outcome::State::kSaved || client == nullptr ||
        !client->is_usable())
      continue;
    SeenMethod& method = seen->outcome.method;
    const Context context = client->NewContext(deadline);
    const auto read = co_await client->adapter().ReadMethod(context, method);
    method.summary = read.value_or(std::nullopt).value_or(method.summary);
  }
  co_return all;
}

}  // namespace

WebHandler ProcessorWebhookHandler(const Processing& processing, Readers& readers,
                                   const FlagCredentials& of_flags) {
  const auto serve = [&processing, &readers, of_flags](const RestRequest& request,
                                                       Reply<RestResponse> reply) {
    const std::string_view path = request.target.substr(0, request.target.find('?'));
    const std::vector<std::string> parts =
        absl::StrSplit(absl::AsciiStrToLower(path.substr(kWebhookPaths.size())), '/');
    const Adapter* adapter = processing.accounts.options().adapter_of(parts.front());
    if (adapter == nullptr || parts.size() > 3 || parts.back() != "events")
      return reply(NoSuchPath());
    const std::string& account = parts[parts.size() - 2];
    const absl::StatusOr<ProcessorCredentials> credentials =
        CredentialsOf(processing.accounts, parts.front(), account, of_flags);
    if (!credentials.ok()) return reply(credentials.status());

    absl::StatusOr<std::vector<Notification>> parsed = adapter->ParseWebhook(*credentials, request);
    if (absl::IsUnimplemented(parsed.status())) return reply(NoSuchPath());
    metrics::CountProcessorWebhook(account, parsed.ok());
    if (!parsed.ok()) {
      Log(Level::kWarning, "refused a webhook",
          {{"account", account}, {"cause", parsed.status().message()}});
      return reply(parsed.status());
    }
    if (parsed->empty()) return reply(RestResponse{.body = "{}"});
    Spawn(Described(processing.accounts.Find(account), *std::move(parsed)),
          [account, &processing, &readers,
           reply = std::move(reply)](std::vector<Notification> described) mutable {
            readers.Submit<RestResponse>(
                NobodyCalling(account),
                [account, &processing, notifications = std::move(described)](
                    Session& session) -> absl::StatusOr<RestResponse> {
                  ABSL_RETURN_IF_ERROR(session.Transact([&] {
                    return StoreNotifications(session, processing.jobs, account, notifications);
                  }));
                  return RestResponse{.body = "{}"};
                },
                std::move(reply));
          });
  };
  return {kWebhookPaths, {"POST"}, serve};
}

}  // namespace oncepay
